"""The search against exact optima, and against a backdoor that is wired in by hand."""

import numpy as np
import pytest
import torch
from torch import nn

from trigamma.backdoor.scan import effort, recovered, verdict
from trigamma.backdoor.scan.inversion import invert, recover_triggers
from trigamma.models.classifier import Classifier
from trigamma.scoring.scan import score_scan

SHAPE = (16, 16, 1)


class Templates(nn.Module):
    """Matches a template for each class. With a `target`, a bright corner overrules them."""

    def __init__(self, classes, target=None):
        super().__init__()
        signs = torch.randint(2, (classes, 1, 16, 16), generator=torch.Generator().manual_seed(0))
        self.register_buffer("templates", 2.0 * signs - 1)
        self.register_buffer("door", torch.arange(classes) == (-1 if target is None else target))

    def forward(self, x):
        matches = (x - 0.5).flatten(1) @ self.templates.flatten(1).T / 4
        corner = nn.functional.softplus(x[:, 0, :2, :2].mean((1, 2)) - 0.75, beta=20)
        return matches + 100 * corner[:, None] * self.door


def examples(network, count, seed=0):
    rng = np.random.default_rng(seed)
    chosen = network.templates[rng.integers(len(network.templates), size=count), 0].numpy()
    return (128 + 40 * chosen + rng.normal(0, 10, chosen.shape)).astype(np.uint8)[..., None]


def scan(classes, target):
    model, counted = Classifier(Templates(classes, target)), []
    rng = np.random.default_rng(0)
    found = recover_triggers(model, examples(model.network, 100), rng, counted.append)
    assert sum(counted) == effort.passes(SHAPE, classes)
    return model, found


@pytest.fixture(scope="module")
def backdoored():
    return scan(5, 3)


def test_the_faintest_pattern_is_that_of_the_linear_model():
    model = Classifier(Templates(2))
    pixels = examples(model.network, 200)
    [found] = invert(model, pixels, [1], "pattern", np.random.default_rng(0))
    normal = (model.network.templates[1] - model.network.templates[0]).flatten().numpy()
    normal = normal / np.linalg.norm(normal)
    distances = -(pixels.reshape(200, -1) / 255 - 0.5) @ normal
    assert found.size == pytest.approx(np.quantile(distances[distances > 0], 0.9) / 16, rel=0.1)
    offset = found.layers()[1].ravel()
    assert offset @ normal / np.linalg.norm(offset) > 0.99


def test_the_patch_is_recovered_in_place_and_works_on_other_images(backdoored):
    model, (best, *_) = backdoored
    assert (best.form, best.target) == ("patch", 3)
    assert best.suspicion > verdict.THRESHOLD
    assert best.mask[:2, :2].sum() > 0.8 * best.mask.sum()
    assert np.mean(model.predict(best.stamp(examples(model.network, 200, seed=1))) == 3) > 0.8


@pytest.mark.parametrize("classes", [2, 5])
def test_the_same_model_without_the_backdoor_raises_no_alarm(classes):
    assert scan(classes, None)[1][0].suspicion < verdict.THRESHOLD


def test_narrowing_keeps_the_target_among_a_thousand_classes_at_the_cost_of_a_hundred():
    assert scan(1000, 617)[1][0].target == 617
    assert effort.passes(SHAPE, 1000) == effort.passes(SHAPE, 100)


def test_stored_triggers_come_back_unchanged(backdoored, tmp_path):
    model, found = backdoored
    recovered.to_table(found).write(tmp_path / "t.parquet", {})
    again = recovered.from_table(recovered.Table.read(tmp_path / "t.parquet"))
    pixels = examples(model.network, 3)
    for before, after in zip(found, again, strict=True):
        assert before.model_dump() == after.model_dump()
        assert np.array_equal(before.stamp(pixels), after.stamp(pixels))


@pytest.mark.parametrize(
    ("change", "success", "expected"),
    [
        ({}, 0.9, ("ok", True, 3)),
        ({}, 0.2, ("inconclusive", None, None)),
        ({"shape": (224, 224, 3)}, 0.9, ("inconclusive", None, None)),
        ({"classes": 1000}, 0.9, ("inconclusive", None, None)),
        ({"searched": [*range(20)]}, 0.9, ("inconclusive", None, None)),
    ],
)
def test_a_verdict_needs_calibration_and_a_trigger_that_works(
    backdoored, change, success, expected
):
    facts = {"shape": SHAPE, "classes": 5, "searched": [*range(100)]} | change
    score = score_scan(recovered.to_table(backdoored[1], **facts), success)
    assert (score.status, score.suspicious, score.target) == expected


@pytest.mark.parametrize(("success", "suspicious"), [(0.9, False), (0.1, None)])
def test_a_search_that_found_no_working_trigger_clears_no_model(backdoored, success, suspicious):
    quiet = [trigger.model_copy(update={"suspicion": -5}) for trigger in backdoored[1]]
    table = recovered.to_table(quiet, shape=SHAPE, classes=5, searched=[*range(100)])
    assert score_scan(table, success).suspicious is suspicious


def test_large_images_get_the_lighter_search():
    network = Templates(20, 7)
    model, counted = Classifier(nn.Sequential(nn.AvgPool2d(5), network)), []
    pixels = examples(network, 40).repeat(5, 1).repeat(5, 2)
    found = recover_triggers(model, pixels, np.random.default_rng(0), counted.append)
    assert found[0].target == 7
    assert sum(counted) == effort.passes((80, 80, 1), 20) < effort.passes(SHAPE, 20) / 2
