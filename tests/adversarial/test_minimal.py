"""The minimum-distance attacks, against the exact optimum on linear models."""

import numpy as np
import pytest
import torch
from torch import nn

from tests.adversarial.toys import attack_of, labelled, pictures, small_cnn
from trigamma.adversarial.craft import craft
from trigamma.data.distances import norms
from trigamma.models.classifier import Classifier
from trigamma.models.fast import Accelerated

SHAPE = (6, 8, 3)
GRADIENT_ATTACKS = ["deepfool", "ddn", "carlini_wagner"]


def linear(classes, norm, multilabel=False, count=40, uneven=True):
    """A model, seeds too grey for clipping to matter, and each one's distance to the boundary."""
    torch.manual_seed(0)
    layer = nn.Linear(np.prod(SHAPE), classes, bias=False)
    # Rows of unequal length make the nearest boundary differ from the runner-up's.
    layer.weight.data *= torch.linspace(10 if uneven else 30, 30, classes)[:, None]
    model = Classifier(nn.Sequential(nn.Flatten(), layer), [0.5], [1.0], multilabel)
    pool = labelled(model, np.random.default_rng(0).integers(50, 206, (400, *SHAPE), np.uint8))
    weights = layer.weight.detach().double().numpy()
    scores = (pool.pixels.transpose(0, 3, 1, 2).reshape(len(pool), -1) / 255 - 0.5) @ weights.T
    dual = 2 if norm == "l2" else 1
    if multilabel:
        exact = (np.abs(scores) / np.linalg.norm(weights, dual, 1)).min(1)
    else:
        own = pool.labels[:, None]
        gaps = np.take_along_axis(scores, own, 1) - scores
        lengths = np.linalg.norm(weights[own] - weights, dual, 2)
        exact = np.divide(gaps, lengths, out=np.full_like(gaps, np.inf), where=lengths > 0).min(1)
    # Within a level or so of the boundary, the grid's optimum is far from the continuous one.
    chosen = np.flatnonzero(exact > np.median(exact))[:count]
    return model, pool[chosen], exact[chosen]


def assert_near_optimal(pairs, exact, share):
    """Nothing beyond the budget is fooled, and everything within `share` of it is."""
    reachable, beyond = exact < share * pairs.budget.epsilon, exact > pairs.budget.epsilon
    assert min(reachable.sum(), beyond.sum()) >= 4
    assert not pairs.resisted[reachable].any()
    assert pairs.resisted[beyond].all()


@pytest.mark.parametrize(
    ("method", "norm"), [("deepfool", "linf"), *((name, "l2") for name in GRADIENT_ATTACKS)]
)
@pytest.mark.parametrize(("classes", "multilabel"), [(2, False), (6, False), (3, True)])
def test_gradient_attacks_reach_the_optimum(method, norm, classes, multilabel):
    # Only DeepFool compares boundaries. The others may follow the runner-up to a farther one.
    model, seeds, exact = linear(classes, norm, multilabel, uneven=method == "deepfool")
    share = 0.95 if method == "deepfool" or classes == 2 else 0.9
    attack = attack_of(method, "standard", norm=norm, epsilon=round(255 * np.median(exact)) / 255)
    assert_near_optimal(craft(model, seeds, attack), exact, share)


@pytest.mark.parametrize(("norm", "epsilon"), [("l2", 1.0), ("linf", 40 / 255)])
def test_deepfool_stops_just_past_the_nearest_boundary(norm, epsilon):
    model, seeds, exact = linear(6, norm)
    pairs = craft(model, seeds, attack_of("deepfool", "standard", norm=norm, epsilon=epsilon))
    found = norms(seeds.pixels, pairs.images)[norm]
    assert not pairs.resisted.any()
    assert (found >= exact).all()
    assert (found <= 1.15 * exact + 1.5 / 255).all()


def test_deepfool_is_as_cheap_with_a_thousand_classes():
    model = small_cnn(SHAPE, 1000)
    seeds = labelled(model, pictures(10, SHAPE))
    pairs = craft(model, seeds, attack_of("deepfool", "standard", epsilon=1))
    assert not pairs.resisted.any()
    assert pairs.backward_passes < 20 * len(seeds)


@pytest.mark.parametrize("norm", ["l2", "linf"])
def test_hop_skip_jump_nears_the_optimum(norm):
    model, seeds, exact = linear(2, norm, count=24)
    attack = attack_of("hop_skip_jump", "standard", norm=norm, epsilon=float(np.median(exact)))
    assert_near_optimal(craft(model, seeds, attack), exact, 0.8)


class Decisions(nn.Module):
    """Gives only the label, and takes only 8-bit images."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, pixels):
        levels = 255 * pixels
        assert (levels - levels.round()).abs().max() < 1e-3
        return nn.functional.one_hot(self.model(levels.round()).argmax(1), 6).float()


def test_hop_skip_jump_uses_nothing_but_decisions_on_8_bit_images():
    model, seeds, exact = linear(6, "l2", count=12)
    attack = attack_of("hop_skip_jump", epsilon=2 * float(np.median(exact)))
    # A faster copy would first be checked on a dithered image.
    scored, decided = (
        craft(m, seeds, attack, fast=Accelerated(m, 64, []))
        for m in (model, Classifier(Decisions(model)))
    )
    assert 0 < decided.resisted.sum() < len(seeds)
    assert decided.resisted.tolist() == scored.resisted.tolist()


@pytest.mark.parametrize("method", [*GRADIENT_ATTACKS, "hop_skip_jump"])
def test_a_constant_model_resists(method):
    layer = nn.Linear(np.prod(SHAPE), 3)
    layer.weight.data.zero_()
    model = Classifier(nn.Sequential(nn.Flatten(), layer))
    pairs = craft(model, labelled(model, pictures(3, SHAPE)), attack_of(method))
    assert pairs.resisted.all()
    if method == "hop_skip_jump":
        assert not pairs.columns["started"].any()
