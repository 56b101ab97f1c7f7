"""The user's thresholds against the scores. What was not measured in full never passes."""

from collections.abc import Iterator
from typing import NamedTuple

from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.document import Block, Cell, Grid, Row, Text, head, say
from trigamma.report.settings import Thresholds
from trigamma.report.words import lines, number
from trigamma.scoring.outcome import Outcome
from trigamma.scoring.summary import Summary

ROUNDING = 1e-12
"""A weighted sum that equals its threshold may fall this far short of it."""
PASSED, FAILED = Phrase("Passed", "通过"), Phrase("Failed", "未通过")
NAMES = {
    "clean_accuracy": Phrase("Clean accuracy", "正常样本准确率"),
    "worst_case": Phrase("Worst case", "最坏情况"),
    "coverage": Phrase("Coverage", "覆盖率"),
    "scan": Phrase("Backdoor scan", "后门扫描"),
}
SCAN = {True: Phrase("suspicious", "可疑"), False: Phrase("nothing suspicious", "未见可疑")}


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
        [head(c.name), c.required, c.found, Cell(PASSED) if c.met else Cell(FAILED, shade=0)]
        for c in conditions
    ]
    caption = Phrase(
        "Verdict on the configured thresholds (beyond the standard): {x}",
        "依据所配置阈值的判定（超出标准要求）：{x}",
    ).fill(x=outcome(conditions))
    titles = [Phrase("Score", "指标"), Phrase("Required", "要求"), Phrase("Found", "实测")]
    return [Grid(caption, (4, 3, 3, 2), rows, [*titles, Phrase("Verdict", "判定")])] if rows else []


def in_brief(conditions: list[Condition]) -> list[tuple[str, str]]:
    """The same for a terminal."""
    text = "{}: {}, required {}"
    pairs = [
        (c.name, text.format(outcome([c]).en, say(c.found, "en"), say(c.required, "en")))
        for c in conditions
    ]
    return [*((say(name, "en"), line) for name, line in pairs), ("Verdict", outcome(conditions).en)]


def outcome(conditions: list[Condition]) -> Phrase:
    """One word for them all."""
    return PASSED if passed(conditions) else FAILED


def _conditions(given: Thresholds, summary: Summary) -> Iterator[Condition]:
    def at_least(
        name: Text, least: float, owner: Outcome | None, figure: str, sampled: bool = True
    ) -> Condition:
        value = getattr(owner, figure, None)
        required: Text = f"≥ {least:g}"
        if given.bound == "lower" and sampled:
            value = (getattr(owner, f"{figure}_interval", None) or [None])[0]
            required = Phrase("lower bound {x}", "置信下限 {x}").fill(x=required)
        if not owner or owner.status != "ok" or value is None:
            return Condition(name, required, _unmeasured(owner), False)
        met = value >= least - ROUNDING
        # Three decimals could show a near miss as equal to its threshold.
        shown = number(value) if (float(number(value)) >= least) == met else f"{value:.6f}"
        return Condition(name, required, shown, met)

    adversarial, backdoor = summary.adversarial, summary.backdoor
    for figure, title, section in (
        ("clean_accuracy", NAMES["clean_accuracy"], summary.model),
        ("worst_case", NAMES["worst_case"], adversarial),
        ("gamma1", "γ1", adversarial),
        ("gamma2", "γ2", summary.poisoning),
    ):
        if (least := getattr(given, figure)) is not None:
            yield at_least(title, least, section, figure)
    if given.coverage is not None:
        yield at_least(NAMES["coverage"], given.coverage, summary.coverage, "after", sampled=False)
    for name, least in given.attacks.items():
        yield at_least(name, least, adversarial and adversarial.attacks.get(name), "resistance")
    triggers = backdoor.findings if backdoor else {}
    if given.gamma3 is not None:
        delivered = [name for name, row in triggers.items() if row.scenario != "implant"]
        if not delivered:
            yield at_least("γ3", given.gamma3, None, "gamma3")
        for name in delivered:
            if name not in given.triggers:
                yield at_least(f"γ3 {name}", given.gamma3, triggers[name], "gamma3")
    for name, least in given.triggers.items():
        yield at_least(f"γ3 {name}", least, triggers.get(name), "gamma3")
    if given.clean_scan:
        scan = backdoor.scan if backdoor else None
        judged = scan is not None and scan.status == "ok" and scan.suspicious is not None
        found = SCAN[bool(scan and scan.suspicious)] if judged else _unmeasured(scan)
        yield Condition(NAMES["scan"], SCAN[False], found, found == SCAN[False])


def _unmeasured(owner: Outcome | None) -> Phrase:
    return lines(words.STATUS[owner.status if owner and owner.status != "ok" else "not_tested"])
