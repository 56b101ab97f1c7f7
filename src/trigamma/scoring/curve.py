"""The share of seeds that resist, against the budget."""

from collections.abc import Iterable

import numpy as np

from trigamma.adversarial.budget import SLACK
from trigamma.scoring.intervals import wilson
from trigamma.scoring.outcome import Interval, Outcome, because
from trigamma.tables import Table


class CurveScore(Outcome):
    """`adversarial.curve` in the summary. The lists have a value for each budget."""

    norm: str | None = None
    seeds: int = 0
    epsilons: list[float] = []
    resistance: list[float] = []
    intervals: list[Interval] = []


def score_curve(breaks: Table, pairs: Iterable[Table]) -> CurveScore:
    """A seed is broken at a budget if any stored image within it fools the model."""
    if breaks.skipped:
        return CurveScore(**because("not_tested", breaks.skipped))
    norm, budgets = breaks.facts["norm"], breaks.facts["budgets"]
    nearest = dict(zip(breaks["sample_id"], breaks["epsilon"], strict=True))
    for table in pairs:
        fooled = ~table["resisted"] & np.isin(table["sample_id"], breaks["sample_id"])
        for sample, distance in zip(table["sample_id"][fooled], table[norm][fooled], strict=True):
            nearest[sample] = min(nearest[sample], distance)
    counts = [sum(int(d > epsilon + SLACK) for d in nearest.values()) for epsilon in budgets]
    return CurveScore(
        norm=norm,
        seeds=len(breaks),
        epsilons=budgets,
        resistance=[count / len(breaks) for count in counts],
        intervals=[wilson(count, len(breaks)) for count in counts],
    )
