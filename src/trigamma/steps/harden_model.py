"""Apply one remedy, and export the weights that it gives."""

from pathlib import Path

import numpy as np

from trigamma.backdoor.scan.recovered import from_table
from trigamma.data import png
from trigamma.data.dataset import Dataset
from trigamma.data.halves import among, set_aside
from trigamma.errors import InputError
from trigamma.hardening.measure import AnyMeasure, Materials, Remedy, accuracy
from trigamma.models.load import save_weights
from trigamma.randomness import draw_seed, stream
from trigamma.steps.copies import diverged
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data, open_digests
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.changes import Changes, room_for
from trigamma.training.course import Course

FEWEST_IMAGES = 16
CHECKED_IMAGES = 256


def run(
    subject: Subject,
    remedy: AnyMeasure,
    course: Course,
    data: Path,
    test: Path,
    trained: Path,
    weights: Path | None = None,
    suspects: Path | None = None,
    mutants: Path | None = None,
    scan: Path | None = None,
) -> Table:
    """A row for each epoch."""
    assert isinstance(remedy, Remedy)
    images = _allowed(course, data, test, suspects)
    if len(images) < FEWEST_IMAGES:
        raise InputError(f"{remedy.method}: only {len(images)} images are left to train on")
    rng, delivered = stream(course.seed, "hardening"), subject.open(weights)
    probe = images[np.sort(rng.permutation(len(images))[:CHECKED_IMAGES])]
    before = accuracy(delivered, probe)
    given = Materials(
        subject.fresh(draw_seed(rng)) if remedy.from_scratch else delivered,
        images,
        course.recipe,
        rng,
        Progress(None, "images"),
        mutants=_additions(Table.read(mutants), len(images)) if mutants else None,
        recovered=from_table(Table.read(scan)) if scan else None,
    )
    model, log = remedy.harden(given)
    if diverged(model, log, probe) or accuracy(model, probe) < before / 2:
        raise InputError(
            f"{remedy.method}: the model lost most of its accuracy; give the measure a `training` "
            "with a lower `learning_rate` or more `epochs`, or lower its `epsilon`"
        )
    save_weights(model, trained)
    added = len(given.mutants.rows) if given.mutants else 0
    return Table.of_log(log, split=course.split, images=len(images), mutants=added, diverged=False)


def _allowed(course: Course, data: Path, test: Path, suspects: Path | None) -> Dataset:
    """The images that are neither retested on nor suspects."""
    retested = open_digests(test)
    if course.split == "test":
        retested = retested[~set_aside(retested)]
    whole, allowed = open_data(data), ~among(open_digests(data), retested)
    if suspects:
        ranked = Table.read(suspects)
        allowed[ranked["sample_id"][ranked["removed"]]] = False
    if allowed.all():
        return whole
    rows = np.flatnonzero(allowed)
    pixels = room_for(len(rows), whole.shape)
    # In its default mode, `take` first gathers all of the images in memory.
    np.take(whole.pixels, rows, axis=0, out=pixels, mode="clip")
    return Dataset(pixels, whole.labels[rows])


def _additions(mutants: Table, size: int) -> Changes | None:
    """Only those whose seed the retest leaves out."""
    if not len(mutants) or not (allowed := set_aside(mutants["sample_digest"])).any():
        return None
    kept = Table(mutants.rows.filter(allowed))
    return Changes(size + np.arange(len(kept)), kept["label"], png.from_column(kept.rows["image"]))
