"""Put the test set through a control or a poisoned model."""

from pathlib import Path

import numpy as np

from trigamma.steps.predictions import prediction_columns
from trigamma.steps.stored import count_classes, open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table


def run(subject: Subject, test: Path, original: Path, training: Path, trained: Path) -> Table:
    """A row for each test image. A model that diverged guesses each class in turn."""
    log, data = Table.read(training), open_data(test)
    if log.skipped:
        return Table.skip(log.skipped)
    if not log.facts["diverged"]:
        return Table.of(prediction_columns(subject.open(trained), data), diverged=False)
    ids, classes = np.arange(len(data)), count_classes(original)
    guesses = np.empty(len(data), np.int64)
    guesses[np.argsort(data.labels, kind="stable")] = ids % classes
    scores = np.zeros((len(data), classes), np.float32)
    columns = {"sample_id": ids, "label": data.labels, "prediction": guesses, "scores": scores}
    return Table.of(columns, diverged=True)
