"""The `coverage` section of the summary."""

from trigamma import layout
from trigamma.data.dataset import same_labels
from trigamma.evaluation import Evaluation
from trigamma.results import Results
from trigamma.scoring.coverage import Arm, CoverageScore, score_coverage


def collect(config: Evaluation, results: Results) -> CoverageScore | None:
    """None where the test is turned off."""
    if not config.coverage:
        return None
    clean = None
    if config.model.classifies:
        table = results.table(layout.PREDICTIONS)
        clean = int(same_labels(table["label"], table["prediction"]).sum()), len(table)
    return score_coverage(
        results.table(layout.COVERAGE),
        Arm(results.table(layout.MUTANTS), results.table(layout.TRIALS)),
        Arm(results.table(layout.CONTROL_MUTANTS), results.table(layout.CONTROL_TRIALS)),
        clean,
    )
