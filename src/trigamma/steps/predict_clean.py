"""Put the test set through the delivered model."""

from pathlib import Path

import numpy as np

from trigamma.preflight.behaviour import gradient_health
from trigamma.steps.predictions import prediction_columns
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table, read_facts


def run(subject: Subject, test: Path, weights: Path | None = None) -> Table:
    """A row for each test image."""
    model, data = subject.open(weights), open_data(test)
    columns = prediction_columns(model, data)
    count = columns["scores"].shape[1]
    examples = data[np.linspace(0, len(data) - 1, min(len(data), 16)).astype(int)]
    return Table.of(
        columns,
        classes=read_facts(test)["classes"] or [str(label) for label in range(count)],
        gradients=gradient_health(model, examples),
    )
