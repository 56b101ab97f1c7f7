"""What the steps that train a copy of the model share."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.models.load import save_weights
from trigamma.randomness import draw_seed
from trigamma.steps.progress import Progress
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.changes import Changes
from trigamma.training.checkpoint import Checkpoint
from trigamma.training.course import Course
from trigamma.training.optimizers import Optimizer
from trigamma.training.trainer import Log, Objective, cross_entropy, has_diverged, train


def starting_model(
    subject: Subject, course: Course, weights: Path | None, rng: np.random.Generator
) -> Classifier:
    """New weights for retraining, and the delivered ones for fine-tuning."""
    seed = draw_seed(rng)
    return subject.fresh(seed) if course.mode == "retrain" else subject.open(weights)


def train_and_save(
    model: Classifier,
    data: Dataset,
    changes: Changes,
    course: Course,
    rng: np.random.Generator,
    trained: Path,
    fingerprint: str,
    objective: Objective = cross_entropy,
    companions: Sequence[Optimizer] = (),
) -> Table:
    """A row for each epoch. A job that was killed goes on from a checkpoint beside `trained`."""
    checkpoint = Checkpoint(trained.with_name(f".{trained.name}.checkpoint"), fingerprint)
    model, log = train(
        model,
        data,
        course.recipe,
        rng,
        changes,
        Progress(course.recipe.epochs * changes.size(data), "images"),
        objective=objective,
        companions=companions,
        checkpoint=checkpoint,
    )
    save_weights(model, trained)
    checkpoint.discard()
    return Table.of_log(log, diverged=diverged(model, log, data), images=changes.size(data))


def diverged(model: Classifier, log: Log, data: Dataset) -> bool:
    """The trainer stops early at a loss that is not finite, even where the weights still are."""
    return not math.isfinite(log[-1]["loss"]) or has_diverged(model, data.pixels[:8])
