import itertools

import numpy as np
import pytest
import torch
from safetensors.torch import load_model

from tests import workspaces
from trigamma import references
from trigamma.adversarial.attack import Attack, LearnedAttack
from trigamma.coverage import search
from trigamma.coverage.breeding import Breeder
from trigamma.coverage.meter import Meter
from trigamma.coverage.mutation import Bound, Mutators
from trigamma.coverage.oracle import LabelOracle, box_overlap, mask_overlap
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import CoverageSettings
from trigamma.data.dataset import Dataset
from trigamma.data.distances import ssim
from trigamma.models.classifier import Classifier

DATA = Dataset(*workspaces.stripes(30, 1))


@pytest.fixture(scope="module")
def model(delivery):
    network = references.load(f"{delivery / 'net.py'}:net")()
    load_model(network, delivery / "weights.safetensors")
    return Classifier(network, [0.5], [0.25]).eval().requires_grad_(False)


def begin(model, **given):
    settings = CoverageSettings.model_validate({"mutants": 12} | given, context={"effort": "quick"})
    probe = Probe(model, DATA.pixels)
    meter = Meter(probe, settings)
    meter.add(DATA.pixels)
    mutators, bound = Mutators(settings.mutators, probe.fast), Bound(settings.linf, settings.ssim)
    oracle = LabelOracle(model, DATA)
    breeder = Breeder(probe, DATA, mutators, bound, oracle, settings.group_size, 0, "test")
    return search.Ledger(meter.state["principal"].numpy(), breeder), meter, settings


def in_convolutions(meter):
    return sum(c["principal"][0] for p, c in meter.counts().items() if p.kind == "convolution")


@pytest.mark.parametrize("group_size", [1, 3])
def test_each_kept_group_adds_what_it_claims_within_the_bound(model, group_size):
    ledger, meter, settings = begin(model, group_size=group_size, linf="12/255", ssim=0.95)
    assert search.guided(ledger, np.arange(10), settings, 300) == "budget"
    assert 300 <= ledger.breeder.passes.total() < 330
    assert len(ledger.kept) == 12
    assert max(len(mutant.lineage) for mutant in ledger.kept) > 1
    for start in range(0, 12, group_size):
        members, before = ledger.kept[start : start + group_size], in_convolutions(meter)
        meter.add(np.stack([mutant.image for mutant in members]))
        claimed = sum(ledger.breeder.trials[mutant.trial]["gain"] for mutant in members)
        assert in_convolutions(meter) - before == claimed > 0
    for mutant in ledger.kept:
        seed = DATA.pixels[mutant.sample_id]
        assert mutant.sample_id < 10
        assert np.abs(mutant.image.astype(int) - seed).max() <= 12
        assert ssim(seed[None], mutant.image[None]) >= 0.95


def test_passes_are_those_that_the_model_made(model):
    ledger, _, settings = begin(model)
    counted = []

    def count(_module, _inputs, output):
        counted.append(len(output) * (1 + output.requires_grad))

    ledger.breeder.probe.fast.model.network.register_forward_hook(count)
    search.guided(ledger, np.arange(30), settings, 200)
    assert ledger.breeder.passes["fgsm"] > ledger.breeder.attempts["fgsm"] > 0
    assert ledger.breeder.passes.total() == sum(counted)


def test_a_mutator_that_gains_is_chosen_more(model):
    mutators = {"faint": {"method": "brightness", "epsilon": "1/255"}, "moves": {"method": "shift"}}
    ledger, _, settings = begin(model, mutators=mutators, linf=1, ssim=0, mutants=100)
    search.guided(ledger, np.arange(30), settings, 300)
    assert ledger.breeder.attempts["moves"] > 2 * ledger.breeder.attempts["faint"]


def test_the_search_stops_on_a_plateau(model):
    ledger, _, settings = begin(model, patience=2)
    ledger.covered[:] = True
    assert search.guided(ledger, np.arange(30), settings, 10**6) == "plateau"
    assert not ledger.kept
    assert ledger.breeder.passes.total() < 600


def test_a_bound_that_nothing_meets_ends_both_searches(model):
    ledger, _, settings = begin(model, ssim=0.999999, mutators={"o": {"method": "occlusion"}})
    assert search.guided(ledger, np.arange(30), settings, 100) == "plateau"
    search.unguided(ledger, np.arange(30), 50, 100)
    assert len(ledger.kept) < 50


@pytest.mark.parametrize(
    "method", [n for n in Attack.names() if not issubclass(Attack.named(n), LearnedAttack)]
)
def test_any_attack_is_a_mutator(model, method):
    breeder = begin(model, mutators={"m": {"method": method}}, linf=1, ssim=0)[0].breeder
    weakest = np.argsort(model.score(DATA.pixels).max(1))[:3]
    groups = breeder.breed([breeder.original(sample) for sample in weakest], ["m"] * 3)
    assert groups
    for (mutant,) in (group.members for group in groups):
        assert (mutant.image != DATA.pixels[mutant.sample_id]).any()


def boxes(*rows):
    return np.array([*rows, [0] * 6], np.float32)


def test_boxes_must_pair_off_in_their_class():
    square, half, far = [0, 0, 10, 10, 0.9, 1], [0, 0, 10, 5, 0.6, 1], [20, 20, 30, 30, 0.9, 2]
    assert box_overlap(boxes(), boxes()) == 1
    assert box_overlap(boxes(square, far), boxes(far, half)) == 0.5
    assert box_overlap(boxes(square), boxes(square, half)) == 0
    assert box_overlap(boxes(square), boxes()) == box_overlap(boxes(), boxes(square)) == 0
    assert box_overlap(boxes(square), boxes([*square[:5], 2])) == 0


def test_the_pairing_of_boxes_is_the_best_of_all():
    from torchvision.ops import box_iou

    rng = np.random.default_rng(0)
    for _ in range(30):
        corners = rng.uniform([0, 0, 6, 6], [5, 5, 11, 11], (2, 4, 4)).astype(np.float32)
        iou = box_iou(*torch.tensor(corners)).numpy()
        best = max(iou[range(4), order].min() for order in itertools.permutations(range(4)))
        given = [boxes(*([*box, 1, 0] for box in side)) for side in corners]
        assert box_overlap(*given) == pytest.approx(best, abs=1e-6)


def test_a_large_background_does_not_hide_a_lost_object():
    seed = np.zeros((20, 20), np.int16)
    seed[:2, :4] = 3
    shrunk, speckled = seed.copy(), seed.copy()
    shrunk[:, 1:] = 0
    speckled[10, 10] = 7
    assert mask_overlap(seed, shrunk, 0.01) == 0.25
    assert mask_overlap(seed, 0 * seed, 0.01) == 0
    assert mask_overlap(seed, speckled, 0.01) == 391 / 392
    assert mask_overlap(seed, speckled, 0) == 0
