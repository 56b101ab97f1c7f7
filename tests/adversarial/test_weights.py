"""The weights of clause 5.3.4.2, worked out on paper."""

import numpy as np
import pytest

from tests.adversarial.toys import attack_of
from trigamma.adversarial.weights import weigh
from trigamma.errors import InputError
from trigamma.scoring.adversarial import score_adversarial
from trigamma.tables import Table

SHAPE = (32, 32, 3)


def test_weights_rise_with_tier_and_budget():
    attacks = {
        "a": attack_of("fgsm"),
        "b": attack_of("pgd"),
        "c": attack_of("pgd", epsilon=16 / 255),
    }
    assert weigh(attacks, SHAPE) == pytest.approx({"a": 2 / 11, "b": 3 / 11, "c": 6 / 11})


def test_a_weak_attack_on_more_seeds_cannot_raise_the_worst_case():
    ids = np.arange(90)
    seeds = Table.of({"sample_id": ids, "label": ids % 3})

    def pairs(count, resisted):
        columns = {key: np.ones(count) for key in ("linf", "l2", "l0", "psnr", "ssim")}
        columns |= {"sample_id": ids[:count], "label": ids[:count] % 3}
        costs = dict.fromkeys(["seconds", "forward_passes", "backward_passes"], 1)
        return Table.of(columns | {"resisted": np.full(count, resisted)}, applicable=True, **costs)

    attacks = {"strong": attack_of("ensemble", samples=6), "weak": attack_of("uniform")}
    tables = {"strong": pairs(6, False), "weak": pairs(90, True)}
    section = score_adversarial(attacks, tables, seeds, SHAPE, 3)
    assert (section.worst_case, section.seeds) == (0, 6)


def test_blind_attacks_cannot_pad_the_score():
    attacks = {str(n): attack_of("uniform") for n in range(5)} | {"pgd": attack_of("pgd")}
    assert weigh(attacks, SHAPE) == pytest.approx(dict.fromkeys("01234", 0.02) | {"pgd": 0.9})


@pytest.mark.parametrize(
    ("weak", "strong", "cause"),
    [
        (0.5, 0.6, "sum to 1.1"),
        (0.7, 0.3, "stronger .* but weighs less"),
        (None, 1, "missing in a"),
    ],
)
def test_stated_weights_are_checked(weak, strong, cause):
    with pytest.raises(InputError, match=cause):
        weigh({"a": attack_of("fgsm", weight=weak), "b": attack_of("pgd", weight=strong)}, SHAPE)
