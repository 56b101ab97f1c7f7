"""Apply one remedy, and export the weights that it gives."""

import math
from pathlib import Path

import numpy as np

from trigamma.backdoor.scan.recovered import from_table
from trigamma.data import png
from trigamma.data.dataset import Dataset
from trigamma.data.halves import set_aside
from trigamma.errors import InputError
from trigamma.hardening.measure import AnyMeasure, Materials, Remedy
from trigamma.models.classifier import Classifier
from trigamma.models.load import save_weights
from trigamma.randomness import stream
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.changes import Changes, room_for
from trigamma.training.course import Course
from trigamma.training.trainer import has_diverged

FEWEST_IMAGES = 16


def run(
    subject: Subject,
    remedy: AnyMeasure,
    course: Course,
    data: Path,
    trained: Path,
    weights: Path | None = None,
    suspects: Path | None = None,
    mutants: Path | None = None,
    scan: Path | None = None,
) -> Table:
    """A row for each epoch."""
    assert isinstance(remedy, Remedy)
    images = _allowed(course, data, suspects)
    if len(images) < FEWEST_IMAGES:
        raise InputError(f"{remedy.method}: only {len(images)} images are left to train on")
    rng, delivered = stream(course.seed, "hardening"), subject.open(weights)
    probe = images[np.sort(rng.permutation(len(images))[:256])]
    before = _accuracy(delivered, probe)
    given = Materials(
        subject.fresh(int(rng.integers(2**63))) if remedy.from_scratch else delivered,
        images,
        course.recipe,
        rng,
        Progress(None, "images"),
        _additions(Table.read(mutants), len(images)) if mutants else None,
        from_table(Table.read(scan)) if scan else None,
    )
    model, log = remedy.harden(given)
    diverged = not math.isfinite(log[-1]["loss"]) or has_diverged(model, probe.pixels[:8])
    if diverged or _accuracy(model, probe) < before / 2:
        raise InputError(
            f"{remedy.method}: the model lost most of its accuracy; give the measure a `training` "
            "with a lower `learning_rate` or more `epochs`, or lower its `epsilon`"
        )
    save_weights(model, trained)
    columns = {key: [row[key] for row in log] for key in log[0]}
    added = len(given.mutants.rows) if given.mutants else 0
    return Table.of(columns, split=course.split, images=len(images), mutants=added, diverged=False)


def _allowed(course: Course, data: Path, suspects: Path | None) -> Dataset:
    whole = open_data(data)
    if suspects:
        ranked = Table.read(suspects)
        rows = np.sort(ranked["sample_id"][~ranked["removed"]])
    elif course.split == "test":
        rows = np.flatnonzero(set_aside(Table.read(data, ["sample_digest"])["sample_digest"]))
    else:
        return whole
    pixels = room_for(len(rows), whole.shape)
    return Dataset(np.take(whole.pixels, rows, 0, pixels, "clip"), whole.labels[rows])


def _additions(mutants: Table, size: int) -> Changes | None:
    """Only those whose seed the retest leaves out."""
    if not len(mutants) or not (allowed := set_aside(mutants["sample_digest"])).any():
        return None
    kept = Table(mutants.rows.filter(allowed))
    return Changes(size + np.arange(len(kept)), kept["label"], png.from_column(kept.rows["image"]))


def _accuracy(model: Classifier, data: Dataset) -> float:
    return float((model.predict(data.pixels) == data.labels).mean())
