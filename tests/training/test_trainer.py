"""The trainer against plain PyTorch and torchvision, and against itself when interrupted."""

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from torch import nn
from torch.nn import functional as F

from tests.workspaces import stripes
from trigamma.data.dataset import Dataset
from trigamma.digests import Digests
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier
from trigamma.preflight.recipes import check_recipes
from trigamma.training import trainer
from trigamma.training.augmentation import augment
from trigamma.training.changes import Changes
from trigamma.training.checkpoint import Checkpoint
from trigamma.training.layers import Head
from trigamma.training.optimizers import Adam
from trigamma.training.recipe import Augmentation, Recipe
from trigamma.training.trainer import has_diverged, train

DATA = Dataset(*stripes(48, 0))


def new_model(dropout=0.0):
    torch.manual_seed(0)
    layers = [nn.Conv2d(1, 4, 3, bias=False), nn.BatchNorm2d(4), nn.Tanh(), nn.Dropout(dropout)]
    return Classifier(nn.Sequential(*layers, nn.Flatten(), nn.Linear(400, 3)), [0.5], [0.25])


def trained(model=None, changes=None, hooks=None, **recipe):
    model, rng = model or new_model(), np.random.default_rng(0)
    return train(model, DATA, Recipe(**recipe), rng, changes, **hooks or {})


def assert_same(first, second, tolerance=0.0):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("adamw", torch.optim.AdamW),
        ("adam", torch.optim.Adam),
        ("sgd", lambda *a, **k: torch.optim.SGD(*a, momentum=0.9, **k)),
        ("nesterov", lambda *a, **k: torch.optim.SGD(*a, momentum=0.9, nesterov=True, **k)),
    ],
)
def test_training_is_that_of_a_plain_loop(name, make):
    plain = new_model()
    optimizer = make(plain.parameters(), lr=0.01, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [2, 3], 0.5)
    images, labels = torch.tensor(DATA.pixels).permute(0, 3, 1, 2), torch.tensor(DATA.labels)
    for _ in range(4):
        optimizer.zero_grad()
        loss = F.cross_entropy(plain(images), labels, label_smoothing=0.2)
        loss.backward()
        nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        optimizer.step()
        schedule.step()
    model, log = trained(
        **{"optimizer": name, "epochs": 4, "learning_rate": 0.01, "weight_decay": 0.1},
        **{"schedule": "step", "milestones": [2, 3], "decay": 0.5},
        **{"label_smoothing": 0.2, "clip_norm": 0.5},
    )
    assert_same(model, plain, 2e-4)
    assert log[-1]["loss"] == pytest.approx(loss.item(), abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"schedule": "constant", "warm_up": 0.5}, [0, 0.3, 1]),
        ({"schedule": "linear"}, [1, 0.85, 0.35]),
        ({"schedule": "one_cycle"}, [0, 0.5, 0.5]),
    ],
)
def test_schedules(settings, rates):
    recipe = Recipe(learning_rate=1, **settings)
    assert [recipe.rate_at(done) for done in (0, 0.15, 0.65)] == pytest.approx(rates)


@pytest.mark.parametrize(
    "settings",
    [{"schedule": "step"}, {"milestones": [2]}, {"decay": 0.5}, {"arguments": {"a": 1}}],
)
def test_a_setting_that_would_be_ignored_is_refused(settings):
    with pytest.raises(ValidationError):
        Recipe(**settings)


class Killed(Exception):  # noqa: N818
    pass


def run_with(checkpoint, steps=None):
    """Dropout, augmentation and a companion: every kind of state. Gives the steps made, too."""
    made, offset = [], torch.zeros((), requires_grad=True)

    def objective(model, images, labels):
        if len(made) == steps:
            raise Killed
        made.append(1)
        return F.cross_entropy(model(images + 20 * offset), labels)

    hooks = {"objective": objective, "companions": [Adam([offset], 0.1)], "checkpoint": checkpoint}
    recipe = {"epochs": 3, "batch_size": 16, "augmentation": {"shift": 1}}
    return *trained(new_model(dropout=0.3), hooks=hooks, **recipe), len(made)


@pytest.mark.parametrize("steps", [3, 4])
def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, steps):
    whole, whole_log, total = run_with(None)
    with pytest.raises(Killed):
        run_with(Checkpoint(tmp_path / "state", "a", seconds=0), steps)
    resumed, log, made = run_with(Checkpoint(tmp_path / "state", "a"))
    assert made == total - steps
    assert log == whole_log
    assert_same(resumed, whole)


def test_a_stale_or_damaged_checkpoint_is_not_resumed(tmp_path):
    path = tmp_path / "state"
    with pytest.raises(Killed):
        run_with(Checkpoint(path, "a", seconds=0), 4)
    assert run_with(Checkpoint(path, "b"))[2] == 9
    path.write_bytes(path.read_bytes()[:-100])
    assert run_with(Checkpoint(path, "a"))[2] == 9


@pytest.mark.parametrize(
    ("frozen", "moved"),
    [("features", {"5"}), (["0", "1"], {"5"}), (["5.*"], {"0", "1"}), (["[01]"], {"5"})],
)
def test_frozen_layers_keep_their_weights_and_statistics(frozen, moved):
    before, after = new_model().network.state_dict(), trained(frozen=frozen)[0].network.state_dict()
    assert {key[0] for key in before if not torch.equal(before[key], after[key])} == moved


@pytest.mark.parametrize(
    ("frozen", "words"), [(["stem"], "no layer 'stem'"), (["*"], "no layer is")]
)
def test_freezing_a_missing_layer_or_every_layer_is_refused(frozen, words):
    with pytest.raises(InputError, match=words):
        trained(frozen=frozen)


def test_kept_features_train_as_the_images_do(monkeypatch):
    changes = Changes(np.array([3, 48]), np.array([1, 2]), 255 - DATA.pixels[:2])
    kept, _ = trained(new_model(0.5), changes, frozen="features", batch_size=16)
    monkeypatch.setattr(trainer, "MOST_KEPT_FEATURES", 0)
    assert_same(kept, trained(new_model(0.5), changes, frozen="features", batch_size=16)[0], 1e-4)


def test_the_head_is_the_layer_that_gives_the_scores():
    class TwoHeads(nn.Module):
        def __init__(self):
            super().__init__()
            self.scores, self.body, self.other = (nn.Linear(*n) for n in [(8, 3), (144, 8), (8, 5)])

        def forward(self, x):
            features = self.body(x.flatten(1))
            return {"logits": self.scores(features), "embedding": self.other(features)}

    head = Head(Classifier(TwoHeads()).eval(), DATA.pixels)
    assert head.layer is head.model.network.scores
    assert head.is_linear
    assert head.features_of(DATA.pixels).shape == (48, 8)


def test_divergence_stops_training():
    model, log = trained(optimizer="sgd", learning_rate=1e30, epochs=20, batch_size=8)
    assert has_diverged(model, DATA.pixels)
    assert len(log) < 20
    assert not has_diverged(trained()[0], DATA.pixels)


def augmented(image, **settings):
    batch = image.expand(200, -1, -1, -1)
    return augment(batch, Augmentation(**settings), np.random.default_rng(0)).round()


def test_shifts_and_flips_are_exactly_the_padded_crops():
    image = torch.arange(1.0, 3 * 5 * 7 + 1).view(1, 3, 5, 7)
    padded = F.pad(image[0], (1, 1, 1, 1))
    crops = [padded[:, y : y + 5, x : x + 7] for y in range(3) for x in range(3)]
    expected = {tuple(c.flatten().tolist()) for crop in crops for c in (crop, crop.flip(2))}
    assert {tuple(a.flatten().tolist()) for a in augmented(image, shift=1, flip=True)} == expected


def test_rotation_keeps_distances_in_an_oblong_image():
    image = torch.zeros(1, 1, 21, 41)
    image[0, 0, 10, 27] = 255
    spots = augmented(image, rotation=90).flatten(1).argmax(1)
    down, across = spots // 41 - 10, spots % 41 - 20
    assert ((down**2 + across**2).sqrt() - 7).abs().max() < 0.8
    assert (down.min(), down.max()) == (-7, 7)


def test_cutout_and_crop():
    white = torch.full((1, 1, 12, 12), 255.0)
    assert (augmented(white, cutout=4) == 0).flatten(1).sum(1).max() == 16
    ramp = augmented(torch.arange(100.0).expand(1, 1, 100, 100), crop=0.25)[:, 0, 50]
    spans = ramp[:, -2] - ramp[:, 1]
    assert 47 <= spans.min() < 55 < 92 < spans.max()


FUNCTION = """import torch


def fit(network, dataset, epochs, device, rate):
    images, labels = next(iter(torch.utils.data.DataLoader(dataset, len(dataset), shuffle=True)))
    losses = []
    for _ in range(epochs):
        loss = torch.nn.functional.cross_entropy(network(images.to(device)), labels)
        for p, g in zip(network.parameters(), torch.autograd.grad(loss, network.parameters())):
            p.data -= rate * g
        losses.append(loss.item())
    return losses
"""


@pytest.fixture
def function(tmp_path):
    (tmp_path / "mine.py").write_text(FUNCTION)
    return f"{tmp_path / 'mine.py'}:fit"


def test_a_users_function_sees_the_poisoned_and_normalised_data(function):
    changes = Changes(np.array([3, 48]), np.array([1, 2]), 255 - DATA.pixels[:2])
    own, own_log = trained(changes=changes, function=function, arguments={"rate": 0.05}, epochs=3)
    plain = {"optimizer": "sgd", "momentum": 0, "weight_decay": 0, "schedule": "constant"}
    model, log = trained(changes=changes, learning_rate=0.05, epochs=3, **plain)
    assert_same(own, model, 1e-5)
    assert own_log[-1] == pytest.approx(log[-1], abs=1e-5)


@pytest.mark.parametrize(("arguments", "words"), [({}, "'rate'"), ({"rate": 0}, "no weight")])
def test_a_function_that_cannot_train_is_named(function, arguments, words):
    with pytest.raises(InputError, match=f"fit .*{words}"):
        trained(function=function, arguments=arguments)


def test_the_preflight_names_the_section_of_a_faulty_recipe(function):
    with pytest.raises(InputError, match=r"^finetuning\.frozen: .*'stem'"):
        check_recipes({"finetuning": Recipe(frozen=["stem"])}, new_model(), DATA)
    with pytest.raises(InputError, match=r"^training\.function: .*'rate'"):
        check_recipes({"training": Recipe(function=function)}, new_model(), DATA)


def test_editing_the_function_changes_the_recipes_stamp(function, tmp_path):
    recipe = Recipe(function=function)
    before = Digests().dump(recipe)
    (tmp_path / "mine.py").write_text(FUNCTION.replace("rate * g", "2 * rate * g"))
    assert Digests().dump(recipe) != before
