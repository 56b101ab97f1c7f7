"""Train the architecture: as the model itself, as a control, or on poisoned data."""

from pathlib import Path
from typing import Literal

import numpy as np

from trigamma.errors import InputError
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.copies import starting_model, train_and_save
from trigamma.steps.stored import open_card, open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.changes import Changes
from trigamma.training.course import Course

UNTRAINABLE = Phrase(
    "The model was delivered in a form that cannot be trained (5.4.2 b).",
    "所提供的模型形式无法介入训练（5.4.2 b）。",
)


def run(
    subject: Subject,
    course: Course,
    repeat: int | Literal["model"],
    data: Path,
    card: Path,
    trained: Path,
    fingerprint: str,
    shuffle_labels: bool = False,
    poison: Path | None = None,
    weights: Path | None = None,
) -> Table:
    """A row for each epoch. Runs of one `repeat` share their first weights and batch order."""
    reason = Table.read(poison, []).skipped if poison else None
    if reason := reason or (None if open_card(card).trainable else UNTRAINABLE):
        trained.touch()
        return Table.skip(reason)
    clean, _ = course.select(open_data(data))
    changes = Changes.read(poison) if poison else Changes.none(clean)
    if shuffle_labels:
        labels = stream(course.seed, "shuffle").permutation(clean.labels)
        changes = Changes(np.arange(len(clean)), labels)
    rng = stream(course.seed, f"train {repeat}")
    model = starting_model(subject, course, weights, rng)
    log = train_and_save(model, clean, changes, course, rng, trained, fingerprint)
    if log.facts["diverged"] and repeat == "model":
        raise InputError("training the model diverged; lower `training.learning_rate`")
    return log
