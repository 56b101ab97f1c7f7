"""Stop before the tests if the model does not behave like the one that was meant."""

from pathlib import Path

from trigamma.preflight.accuracy import check_accuracy
from trigamma.tables import Table


def run(expected_accuracy: float | None, predictions: Path) -> Table:
    """One row: the clean accuracy that passed."""
    table = Table.read(predictions, ["label", "prediction"])
    measured = check_accuracy(
        table["label"], table["prediction"], table.facts["classes"], expected_accuracy
    )
    return Table.of({"accuracy": [measured], "expected": [expected_accuracy]})
