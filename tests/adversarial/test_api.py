"""`trigamma.attack`, and the parts of the search that make it fast."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils import prune

import trigamma
from tests.adversarial.toys import attack_of, labelled, pictures, small_cnn
from trigamma.adversarial import cycles
from trigamma.adversarial.craft import craft
from trigamma.scoring.checks import check_test
from trigamma.tables import Table

SHAPE = (8, 8, 3)


@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_the_ensemble_reaches_the_optimum_of_a_linear_model(norm):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Flatten(), nn.Linear(192, 6))
    x = torch.randint(60, 196, (60, 3, 8, 8)) / 255
    scores, weight = model(x).detach(), model[1].weight.detach()
    y = scores.argmax(1)
    dual = (weight[y, None] - weight).norm(1 if norm == "linf" else 2, dim=2)
    exact = ((scores.amax(1, True) - scores) / dual).nan_to_num(torch.inf).amin(1).numpy()
    epsilon = 2 / 255 if norm == "linf" else 0.08

    result = trigamma.attack(model, x, y, norm=norm, epsilon=epsilon)
    assert result.robust[exact > epsilon].all()
    assert not result.robust[exact < 0.9 * epsilon].any()
    assert 0.1 < result.resistance < 0.9
    assert model.training
    assert model[1].weight.requires_grad


@pytest.mark.parametrize("method", ["fgsm", "pgd", "lrp"])
@pytest.mark.parametrize("training", [False, True])
def test_the_callers_model_is_left_as_it_is(method, training):
    model, pixels = small_cnn(SHAPE, 3), pictures(6, SHAPE)
    labels, network = model.predict(pixels), model.network.train(training).requires_grad_()
    before, layers = copy.deepcopy(network.state_dict()), list(network.modules())
    result = trigamma.attack(network, pixels, labels, method, mean=0.5, std=0.25, epsilon=0.2)
    assert result.resistance < 1
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0, check_stride=True)
    assert list(network.modules()) == layers
    assert all(layer.training == training for layer in layers)
    assert all(p.requires_grad and p.grad is None for p in network.parameters())


def test_a_pruned_model_with_an_observer_is_attacked_and_left_as_it_is():
    pixels, observer = pictures(6, SHAPE), nn.Identity()
    observer.register_buffer("calls", torch.zeros(()))
    observer.register_forward_pre_hook(lambda self, inputs: (self.calls.add_(1), inputs)[1])
    layer = prune.l1_unstructured(nn.Linear(192, 3), "weight", 0.5)
    network = nn.Sequential(observer, nn.Flatten(), layer).eval()
    labels = layer(torch.tensor(pixels).permute(0, 3, 1, 2).flatten(1) / 255).argmax(1)
    assert trigamma.attack(network, pixels, labels, "pgd", epsilon=0.3).resistance == 0
    assert observer.calls == 0


def test_misclassified_images_are_left_alone():
    model, pixels = small_cnn(SHAPE, 3), pictures(12, SHAPE)
    labels = model.predict(pixels)
    labels[:4] = (labels[:4] + 1) % 3
    result = trigamma.attack(model.network, pixels, labels, "pgd", mean=0.5, std=0.25)
    assert result.correct.tolist() == [False] * 4 + [True] * 8
    assert (result.images[:4] == pixels[:4]).all()
    assert (model.predict(result.images) == result.predictions).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"epsilon": 8}, "8/255"),
        ({"step": 3}, "did you mean `steps`"),
        ({"images": np.random.default_rng(0).normal(size=(4, *SHAPE))}, "already normalised"),
        ({"labels": [0, 1]}, "4 images but 2 labels"),
        ({"method": "advgan"}, "workflow"),
    ],
)
def test_bad_arguments_are_named(change, cause):
    given = {"images": pictures(4, SHAPE), "labels": [0, 1, 2, 0], "method": "pgd"}
    with pytest.raises(trigamma.InputError, match=cause):
        trigamma.attack(small_cnn(SHAPE, 3).network, **given | change)


def test_leaving_cycles_saves_passes_and_loses_nothing(monkeypatch):
    model = small_cnn(SHAPE, 4)
    seeds, attack = (
        labelled(model, pictures(40, SHAPE)),
        attack_of("pgd", steps=40, epsilon=1 / 255),
    )
    quick = craft(model, seeds, attack)
    monkeypatch.setattr(cycles, "leave_cycles", lambda *_: None)
    full = craft(model, seeds, attack)
    assert (quick.resisted <= full.resisted).all()
    assert (quick.images == full.images).all((1, 2, 3)).mean() > 0.9
    assert quick.backward_passes < 0.8 * full.backward_passes


@pytest.mark.parametrize(("weak", "check"), [("fgsm", "one_step"), ("square", "gradient_free")])
def test_a_weak_attack_that_wins_fails_a_check(weak, check):
    attacks = {name: attack_of(name) for name in ("pgd", weak)}
    health = {"images": 16, "zero": 0, "not_finite": 0}

    def checked(fooled):
        ids = np.arange(50)
        pairs = {"pgd": ids >= 10, weak: ids >= fooled}
        tables = {k: Table.of({"sample_id": ids, "resisted": v}) for k, v in pairs.items()}
        return check_test(attacks, tables, health, SHAPE)[check]

    assert checked(10).passed
    assert checked(20).passed is False
    assert checked(20).reason == f"{weak} fooled 20 seeds where pgd fooled 10."
