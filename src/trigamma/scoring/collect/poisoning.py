"""The `poisoning` section of the summary."""

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.outcome import because
from trigamma.scoring.poisoning import PoisoningScore, PoisonScore, score_poison, score_poisoning
from trigamma.tables import Table
from trigamma.training.recipe import Mode


def collect(config: Evaluation, results: Results) -> PoisoningScore | None:
    """None where the test is turned off."""
    if not (settings := config.poisoning):
        return None

    def control(mode: Mode, kind: str, repeat: int) -> Table:
        return results.table(layout.CONTROL_PREDICTIONS, mode=mode, control=kind, repeat=repeat)

    def row(name: str, mode: Mode) -> PoisonScore:
        if reason := courses.obstacle(config, mode):
            return PoisonScore(**because("not_tested", reason))
        repeats = range(settings.repeats)
        return score_poison(
            settings.metric,
            results.table(layout.PREDICTIONS),
            [control(mode, "clean", repeat) for repeat in repeats],
            control(mode, "shuffled", 0),
            [
                results.table(layout.POISONED_PREDICTIONS, name=name, mode=mode, repeat=repeat)
                for repeat in repeats
            ],
        )

    rows = {
        name: {mode: row(name, mode) for mode in courses.poison_modes(config, attack)}
        for name, attack in settings.attacks.items()
    }
    return score_poisoning(settings.metric, rows)
