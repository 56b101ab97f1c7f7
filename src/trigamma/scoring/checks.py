"""Checks on the adversarial test itself, after Athalye et al. (ICML 2018, section 3.1)."""

import itertools
from collections.abc import Callable, Mapping

import numpy as np

from trigamma.adversarial.attack import NO_GRADIENTS, Attack
from trigamma.data.dataset import Shape
from trigamma.phrases import Phrase
from trigamma.scoring.outcome import Outcome, because
from trigamma.tables import Table

LEAD = 0.02
"""The share of common seeds, and at least two, by which one attack must beat another."""
NO_PAIR = Phrase("No two such attacks share a budget.", "没有预算可比的两种此类攻击。")
NO_ENSEMBLE = Phrase("The ensemble attack was not run.", "未执行集成攻击（ensemble）。")
BEATEN = Phrase(
    "{weak} fooled {more} seeds where {strong} fooled {fewer}.",
    "{weak} 攻破 {more} 个样本，而 {strong} 仅攻破 {fewer} 个。",
)
UNHEALTHY = Phrase(
    "Of {images} clean images, {zero} have a zero gradient and {not_finite} one that is not "
    "finite. Attacks met gradients that are not finite on {met} seeds.",
    "在 {images} 幅正常图像中，{zero} 幅的梯度为零，{not_finite} 幅的梯度非有限值；"
    "攻击过程中有 {met} 个样本出现非有限梯度。",
)
MISLED = Phrase(
    "Gradients misled on {count} of {seeds} seeds, so their search was extended.",
    "{seeds} 个样本中有 {count} 个的梯度具有误导性，已对其加强搜索。",
)
MOST_MISLED = 0.5
"""The ensemble is quick to doubt gradients: on an ordinary model, for one seed in five."""


class Check(Outcome):
    """A sign that gradients hide weaknesses. `reason` says what was seen."""

    passed: bool | None = None


def check_test(
    attacks: Mapping[str, Attack],
    pairs: Mapping[str, Table],
    health: Mapping[str, int] | None,
    shape: Shape,
) -> dict[str, Check]:
    """From the attacks that ran, and the gradients of some clean images."""

    def upset(weak: Callable[[Attack], bool]) -> Check:
        rivals = [
            (a, b)
            for a, b in itertools.permutations(pairs, 2)
            if weak(attacks[a])
            and _iterates(attacks[b])
            and attacks[a].norm == attacks[b].norm
            and attacks[a].budget(shape).epsilon <= attacks[b].budget(shape).epsilon
        ]
        found = [reason for a, b in rivals if (reason := _beats(a, b, pairs))]
        return _verdict(found[0] if found else None) if rivals else _unchecked(NO_PAIR)

    return {
        "gradients": _gradients(health, pairs) if health else _unchecked(NO_GRADIENTS),
        "gradient_free": upset(lambda attack: not attack.needs_gradients),
        "one_step": upset(lambda attack: attack.needs_gradients and attack.tier == 2),
        "per_sample": _misled(pairs),
    }


def _iterates(attack: Attack) -> bool:
    # An attack with controls is held to a part of the image by design.
    return attack.needs_gradients and attack.tier >= 3 and not attack.controls()


def _beats(weak: str, strong: str, pairs: Mapping[str, Table]) -> Phrase | None:
    common, *rows = np.intersect1d(
        pairs[weak]["sample_id"], pairs[strong]["sample_id"], return_indices=True
    )
    more, fewer = (
        int((~pairs[name]["resisted"][part]).sum())
        for name, part in zip((weak, strong), rows, strict=True)
    )
    if more - fewer < max(2, LEAD * len(common)):
        return None
    return BEATEN.fill(weak=weak, strong=strong, more=more, fewer=fewer)


def _flagged(pairs: Mapping[str, Table], column: str) -> tuple[int, int]:
    """The seeds for which any attack set a column, and those for which any has it."""
    tables = [table for table in pairs.values() if column in table.rows.column_names]
    flagged = {sample for table in tables for sample in table["sample_id"][table[column]]}
    return len(flagged), len({sample for table in tables for sample in table["sample_id"]})


def _gradients(health: Mapping[str, int], pairs: Mapping[str, Table]) -> Check:
    met, _ = _flagged(pairs, "gradient_not_finite")
    unhealthy = health["zero"] or health["not_finite"] or met
    return _verdict(UNHEALTHY.fill(**health, met=met) if unhealthy else None)


def _misled(pairs: Mapping[str, Table]) -> Check:
    count, seeds = _flagged(pairs, "gradients_mislead")
    if not seeds:
        return _unchecked(NO_ENSEMBLE)
    seen = MISLED.fill(count=count, seeds=seeds) if count else None
    return Check(passed=count <= MOST_MISLED * seeds, **because("ok", seen))


def _verdict(fault: Phrase | None) -> Check:
    return Check(passed=fault is None, **because("ok", fault))


def _unchecked(reason: Phrase) -> Check:
    return Check(**because("not_tested", reason))
