"""The user's thresholds against the scores. What was not measured in full never passes."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.document import Block, Cell, Grid, Row, Text, head, say
from trigamma.report.settings import Thresholds
from trigamma.report.words import number
from trigamma.scoring.outcome import Outcome
from trigamma.scoring.summary import Summary

ROUNDING = 1e-12
"""A weighted sum that equals its threshold may fall this far short of it."""


class Condition(NamedTuple):
    """One threshold, and what was found."""

    name: Text
    required: Text
    found: Text
    met: bool


def judge(thresholds: Thresholds, summary: Summary) -> list[Condition]:
    """A condition for each figure that a threshold applies to."""
    return list(_conditions(thresholds, summary))


def passed(conditions: list[Condition]) -> bool | None:
    """None where there is no threshold, and so no verdict."""
    return all(condition.met for condition in conditions) if conditions else None


def blocks(conditions: list[Condition]) -> list[Block]:
    """The verdict for the first page, where there are thresholds."""
    rows: list[Row] = [
        [head(c.name), c.required, c.found, Cell(words.PASSED[c.met], shade=None if c.met else 0)]
        for c in conditions
    ]
    caption = Phrase(
        "Verdict on the configured thresholds (beyond the standard): {x}",
        "依据所配置阈值的判定（超出标准要求）：{x}",
    ).fill(x=words.PASSED[bool(passed(conditions))])
    titles = [Phrase("Score", "指标"), Phrase("Required", "要求"), Phrase("Found", "实测")]
    return [Grid(caption, (4, 3, 3, 2), rows, [*titles, Phrase("Verdict", "判定")])] if rows else []


def in_brief(conditions: list[Condition]) -> list[tuple[str, str]]:
    """The same for a terminal."""
    pairs = [
        (
            say(c.name, "en"),
            f"{words.PASSED[c.met].en}: {say(c.found, 'en')}, required {say(c.required, 'en')}",
        )
        for c in conditions
    ]
    return [*pairs, ("Verdict", words.PASSED[bool(passed(conditions))].en)]


def _conditions(given: Thresholds, summary: Summary) -> Iterator[Condition]:
    at_least = partial(_at_least, lower_bound=given.bound == "lower")
    adversarial, backdoor = summary.adversarial, summary.backdoor
    for title, figure, section in (
        (words.CLEAN_ACCURACY, "clean_accuracy", summary.model),
        (words.WORST_CASE, "worst_case", adversarial),
        ("γ1", "gamma1", adversarial),
        ("γ2", "gamma2", summary.poisoning),
    ):
        if (least := getattr(given, figure)) is not None:
            yield at_least(title, least, section, figure)
    if given.coverage is not None:
        # Mutants are chosen, not sampled, so coverage has no interval.
        yield at_least(words.COVERAGE, given.coverage, summary.coverage, "after", lower_bound=False)
    for name, least in given.attacks.items():
        yield at_least(name, least, adversarial and adversarial.attacks.get(name), "resistance")
    triggers = backdoor.findings if backdoor else {}
    by_name = given.triggers
    if given.gamma3 is not None:
        delivered = [name for name, row in triggers.items() if row.scenario != "implant"]
        if not delivered:
            yield at_least("γ3", given.gamma3, None, "gamma3")
        by_name = dict.fromkeys(delivered, given.gamma3) | by_name
    for name, least in by_name.items():
        yield at_least(f"γ3 {name}", least, triggers.get(name), "gamma3")
    if given.clean_scan:
        found = words.scan_verdict(backdoor.scan if backdoor else None)
        required = words.SUSPICIOUS[False]
        yield Condition(words.SCAN, required, found, found == required)


def _at_least(
    name: Text, least: float, owner: Outcome | None, figure: str, lower_bound: bool
) -> Condition:
    value = getattr(owner, figure, None)
    required: Text = f"≥ {least:g}"
    if lower_bound:
        value, _ = getattr(owner, f"{figure}_interval", None) or (None, None)
        required = Phrase("lower bound {x}", "置信下限 {x}").fill(x=required)
    if owner and owner.status != "ok":
        return Condition(name, required, words.STATUS[owner.status], False)
    if value is None:
        return Condition(name, required, words.STATUS["not_tested"], False)
    met = value >= least - ROUNDING
    # Three decimals could show a near miss as equal to its threshold.
    shown = number(value) if (float(number(value)) >= least) == met else f"{value:.6f}"
    return Condition(name, required, shown, met)
