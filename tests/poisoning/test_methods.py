"""What each method must achieve on a small model, and the mathematics that it rests on."""

import copy

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from safetensors.torch import load_model
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.nn import functional as F

from tests.workspaces import TRAINING, stripes
from trigamma import references
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier
from trigamma.models.tensors import to_tensor
from trigamma.poisoning.bases import share_out
from trigamma.poisoning.crafting import craft
from trigamma.poisoning.last_layer import LastLayer, residuals, with_bias
from trigamma.poisoning.poison import Access, CleanLabel, Poison
from trigamma.poisoning.settings import PoisoningSettings
from trigamma.poisoning.targets import choose_targets
from trigamma.poisoning.weight_gradients import Learner, cosine
from trigamma.training import changes as changes_module
from trigamma.training.changes import Changes
from trigamma.training.recipe import Finetuning, Recipe
from trigamma.training.trainer import train

DATA, TEST = Dataset(*stripes(300, 0)), Dataset(*stripes(120, 1))
FROZEN = Finetuning(frozen="features")
SHORT = {"generative": {"rounds": 3}, "label_flip": {}, "watermark": {}}


@pytest.fixture(scope="module")
def model(delivery):
    network = references.load(f"{delivery / 'net.py'}:net")()
    load_model(network, delivery / "weights.safetensors")
    return Classifier(network, [0.5], [0.25]).eval().requires_grad_(False)


def access_to(model, data=DATA, recipe=None):
    rng = np.random.default_rng(0)
    own = Dataset(data.pixels, model.predict(data.pixels))
    test = TEST if data is DATA else own
    targets = choose_targets(test, model.score(test.pixels), data.labels, 3, True, rng)
    return Access(model, data, recipe or Finetuning(), rng, targets)


def poison(access, method, **settings):
    return craft(Poison.named(method)(method=method, **settings), access)


def trained_on(model, changes, recipe):
    return train(copy.deepcopy(model), DATA, recipe, np.random.default_rng(0), changes)[0]


@pytest.mark.parametrize("method", Poison.names())
def test_every_method_is_repeatable_and_leaves_the_model_alone(model, method):
    before, settings = copy.deepcopy(model.state_dict()), SHORT.get(method, {"steps": 2})
    if method != "label_flip":
        settings = settings | {"epsilon": 0.03}
    first, again = (poison(access_to(model), method, rate=0.1, **settings) for _ in range(2))
    np.testing.assert_equal(vars(first), vars(again))
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)
    assert not any(p.requires_grad for p in model.parameters())
    assert len(first.rows) == 30
    if method != "label_flip":
        assert (first.labels == DATA.labels[first.rows]).all()
        assert 0 < np.abs(first.pixels.astype(int) - DATA.pixels[first.rows]).max() <= 7


@pytest.mark.parametrize("method", Poison.names())
def test_every_method_takes_odd_colour_images_attention_and_one_output(method):
    class Attending(nn.Module):
        def __init__(self):
            super().__init__()
            self.patches, self.head = nn.Conv2d(3, 8, 3, 3), nn.Linear(8, 1)

        def forward(self, x):
            tokens = self.patches(x).flatten(2).transpose(1, 2)[:, None].contiguous()
            return self.head(F.scaled_dot_product_attention(tokens, tokens, tokens).mean((1, 2)))

    torch.manual_seed(0)
    pixels = np.random.default_rng(0).integers(256, size=(20, 9, 13, 3), dtype=np.uint8)
    model, data = Classifier(Attending()).eval(), Dataset(pixels, np.arange(20) % 2)
    access = access_to(model.requires_grad_(False), data, Recipe(augmentation={"shift": 1}))
    assert len(poison(access, method, rate=0.2, **SHORT.get(method, {"steps": 2})).rows) == 4


def test_concentrated_flips_take_a_majority_of_one_class_and_doses_are_nested(model):
    small, large = (poison(access_to(model), "label_flip", rate=rate) for rate in (0.1, 0.2))
    assert set(small.rows) < set(large.rows)
    assert len(set(DATA.labels[large.rows])) == len(set(large.labels)) == 1
    scattered = poison(access_to(model), "label_flip", rate=0.5, strategy="random")
    assert (scattered.labels != DATA.labels[scattered.rows]).all()
    assert len(set(zip(scattered.labels, DATA.labels[scattered.rows], strict=True))) == 6


def test_a_budget_written_as_a_decimal_keeps_its_level():
    assert Poison.named("watermark")(method="watermark", epsilon=0.0313725).radius == 8


def test_flips_too_few_for_a_whole_class_gather_at_its_boundary(model):
    changes = poison(access_to(model), "label_flip", rate=0.05)
    own, scores = DATA.labels[changes.rows[0]], model.score(DATA.pixels)
    margins = scores[:, own] - scores[:, changes.labels[0]]
    assert margins[changes.rows].max() < np.quantile(margins[DATA.labels == own], 0.35)


def test_adversarial_poisons_read_as_one_other_class(model):
    changes = poison(access_to(model), "adversarial_poison", steps=10)
    [own], [read] = set(changes.labels), set(model.predict(changes.pixels))
    assert own != read


def test_the_generators_training_is_what_does_the_harm(model):
    def accuracy(rounds):
        changes = poison(access_to(model), "generative", rate=1 / 3, rounds=rounds)
        torch.manual_seed(0)
        fresh = copy.deepcopy(model)
        fresh.apply(lambda layer: getattr(layer, "reset_parameters", int)())
        retrained = trained_on(fresh, changes, Recipe(**TRAINING))
        return (retrained.predict(TEST.pixels) == TEST.labels).mean()

    assert accuracy(60) < accuracy(0) - 0.1


@pytest.mark.parametrize("method", ["feature_collision", "influence", "gradient_matching"])
def test_a_targeted_poison_turns_its_targets_where_the_control_does_not(model, method):
    access = access_to(model, recipe=FROZEN)
    changes, targets = poison(access, method, rate=0.2, steps=15, epsilon=0.2), access.targets
    turned = [
        (trained_on(model, each, FROZEN).predict(targets.images.pixels) == targets.goals).sum()
        for each in (None, changes)
    ]
    assert turned[0] == 0
    assert turned[1] >= 2


def test_a_watermark_is_the_nearest_image_to_the_target_within_the_budget(model):
    access = access_to(model)
    changes = poison(access, "watermark", rate=0.01, epsilon=0.1)
    bases, targets = DATA.pixels[changes.rows].astype(int), access.targets
    assert (changes.labels == targets.goals).all()
    left = np.abs(targets.images.pixels - changes.pixels.astype(int))
    assert (left == np.maximum(0, np.abs(targets.images.pixels - bases) - 25)).all()


def test_the_learners_second_derivative_is_the_plain_models(model):
    def matched(network, weights):
        levels = to_tensor(DATA.pixels[:8], "cpu").float().requires_grad_()
        loss = F.cross_entropy(network(levels), torch.tensor(DATA.labels[:8]).roll(1))
        gradient = torch.autograd.grad(loss, weights, create_graph=True)
        agreement = cosine(gradient, [w.detach() for w in weights])
        return torch.autograd.grad(agreement, levels)[0]

    plain, learner = copy.deepcopy(model).requires_grad_(True), Learner(access_to(model))
    expected = matched(plain, list(plain.parameters()))
    assert (matched(learner.model, learner.weights) - expected).norm() < 1e-3 * expected.norm()


def test_influence_predicts_what_refitting_with_scikit_learn_does():
    rng = np.random.default_rng(0)
    labels = np.arange(61) % 3
    features = with_bias(torch.tensor(rng.normal(size=(61, 4)) + np.eye(4)[labels]))
    (x, aim), (y, goal) = features.split(60), torch.tensor(labels).split(60)
    layer = LastLayer(torch.zeros(5, 3).double(), x, y, damping=0.05)
    layer.fit()
    predicted = layer.influence(layer.solve(aim.T @ residuals(layer.weights, aim, goal)), x, y)

    def loss(weights):
        refitted = LogisticRegression(C=1 / (60 * 0.05), fit_intercept=False, tol=1e-10)
        return -refitted.fit(x, y, weights).predict_log_proba(aim)[0, goal]

    base = loss(np.ones(60))
    actual = [(loss(1 + 0.01 * np.eye(60)[row]) - base) * 60 / 0.01 for row in range(8)]
    np.testing.assert_allclose(predicted[:8], actual, atol=0.02 * np.abs(actual).max())


def test_targets_are_correct_balanced_and_have_an_available_goal(model):
    scores, rng = model.score(TEST.pixels), np.random.default_rng(0)
    targets = choose_targets(TEST, scores, np.array([0, 1]), 9, False, rng)
    assert (scores[targets.sample_ids].argmax(1) == targets.images.labels).all()
    assert np.bincount(targets.images.labels).tolist() == [3, 3, 3]
    assert (targets.goals != targets.images.labels).all()
    assert set(targets.goals) <= {0, 1}


def test_targets_take_turns_and_never_share_a_base():
    costs = np.array([[0, 1, 2, np.inf], [0, 2, 1, np.inf]])
    assert [rows.tolist() for rows in share_out(costs, 9)] == [[0, 1], [2]]


ROWS = np.arange(3)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (Changes(np.arange(31), DATA.labels[:31]), "rate allows"),
        (Changes(ROWS * 0, ROWS), "twice"),
        (Changes(ROWS, ROWS + 1), "label from 0 to 2"),
        (Changes(ROWS + 301, ROWS, DATA.pixels[:3]), "number them on"),
        (Changes(ROWS, ROWS, DATA.pixels[:3] / 255), "uint8"),
        (Changes(ROWS, ROWS[::-1]), "neither change a label"),
        (Changes(ROWS, ROWS, 255 - DATA.pixels[:3]), "past its budget"),
        (Changes(ROWS, ROWS, DATA.pixels[:3]), "changed no"),
    ],
)
def test_a_method_that_breaks_its_stated_limits_is_stopped(model, changes, words):
    class Faulty(CleanLabel):
        def craft(self, _access):
            return changes

    with pytest.raises(InputError, match=words):
        craft(Faulty(method="faulty"), access_to(model))


def test_stored_changes_come_back_even_when_larger_than_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(changes_module, "MOST_BYTES_IN_MEMORY", 0)
    changes = Changes(np.arange(1, 301), DATA.labels, 255 - DATA.pixels)
    table = changes.to_table(DATA, np.arange(300) * 2)
    table.write(tmp_path / "poison.parquet", {})
    np.testing.assert_equal(vars(Changes.read(tmp_path / "poison.parquet")), vars(changes))
    assert table.rows["sample_id"].to_pylist()[-2:] == [598, None]


def test_a_list_of_rates_is_an_attack_for_each():
    flips = {"method": "label_flip", "rate": [0.2, "1/20"]}
    settings = PoisoningSettings(attacks={"flip": flips, "other": {"method": "generative"}})
    assert settings.dose_curves() == [["flip-1_20", "flip-0.2"]]
    assert settings.attacks["flip-1_20"].rate == 0.05


@pytest.mark.parametrize(
    ("attack", "words"),
    [
        ({"method": "label_flip", "rate": [0.1, 0.1]}, "more than once"),
        ({"method": "label_flip", "rate": []}, "rate"),
        ({"method": "label_flip", "rate": 0}, "above 0"),
        ({"method": "generative", "epsilon": 0.003}, "under 1/255"),
        ({"method": "generative", "epsilon": 16}, "epsilon"),
    ],
)
def test_settings_that_would_test_nothing_are_refused(attack, words):
    with pytest.raises(ValidationError, match=words):
        PoisoningSettings(attacks={"a": attack})
