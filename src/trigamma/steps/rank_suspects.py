"""Rank a training set's images by how likely they are to be poisoned."""

from functools import partial
from pathlib import Path

import numpy as np

from trigamma.hardening.suspects import rank
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.stored import failed_training, open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.changes import Changes
from trigamma.training.course import Course

DIVERGED = Phrase("Training on the poisoned set diverged.", "在中毒数据集上的训练发散。")


def run(
    subject: Subject,
    course: Course,
    remove: float,
    data: Path,
    weights: Path | None = None,
    poison: Path | None = None,
    training: Path | None = None,
) -> Table:
    """A row for each image, the most suspect first. `weights` were trained with any `poison`."""
    if training and (reason := failed_training(training, DIVERGED)):
        return Table.skip(reason)
    clean, sample_ids = course.select(open_data(data))
    changes = Changes.read(poison) if poison else Changes.none(clean)
    size, read = changes.size(clean), partial(changes.batch, clean)
    scores = rank(subject.open(weights), read, size, stream(course.seed, "cleaning"))
    order = np.argsort(-scores["suspicion"], kind="stable")
    columns: dict[str, np.ndarray] = {key: values[order] for key, values in scores.items()}
    columns["removed"] = np.arange(size) < round(remove * size)
    if poison:
        return Table.of({"row": order, "poisoned": np.isin(order, changes.rows), **columns})
    known = Table.read(data)
    named = {key: known[key][sample_ids[order]] for key in ("sample_id", "origin", "label")}
    return Table.of(named | columns, split=course.split)
