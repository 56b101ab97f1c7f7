"""The `poisoning` section of the summary."""

from functools import cache
from typing import Any

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.outcome import because
from trigamma.scoring.poisoning import (
    Baseline,
    PoisoningScore,
    PoisonScore,
    score_poison,
    score_poisoning,
)
from trigamma.scoring.repeats import Repeats
from trigamma.training.recipe import Mode


def collect(config: Evaluation, results: Results) -> PoisoningScore | None:
    """None where the test is turned off."""
    if not (settings := config.poisoning):
        return None

    def read(pattern: str, repeats: int = 1, **where: str) -> Repeats:
        tables = [results.table(pattern, repeat=repeat, **where) for repeat in range(repeats)]
        return Repeats(settings.metric, tables)

    # Only the baselines are kept: no other row needs a poisoned run's scores, which can be large.
    shared = cache(read)

    def figures(name: str, mode: Mode) -> dict[str, Any]:
        if reason := courses.obstacle(config, mode):
            return because("not_tested", reason)
        baseline = Baseline(
            shared(layout.PREDICTIONS),
            shared(layout.CONTROL_PREDICTIONS, settings.repeats, mode=mode, control="clean"),
            shared(layout.CONTROL_PREDICTIONS, mode=mode, control="shuffled"),
        )
        poisoned = read(layout.POISONED_PREDICTIONS, settings.repeats, name=name, mode=mode)
        return score_poison(baseline, results.table(layout.POISON, name=name, mode=mode), poisoned)

    rows = {
        name: {
            mode: PoisonScore(
                method=attack.method.rpartition(":")[2], rate=attack.rate, **figures(name, mode)
            )
            for mode in courses.poison_modes(config, attack)
        }
        for name, attack in settings.attacks.items()
    }
    return score_poisoning(settings.metric, rows)
