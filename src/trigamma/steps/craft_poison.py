"""Make one poisoned data set (clause 5.4.3 b)."""

from pathlib import Path

from trigamma.poisoning.poison import Access, AnyPoison
from trigamma.randomness import stream
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.controls import failed_control
from trigamma.training.course import Course


def run(
    subject: Subject,
    name: str,
    attack: AnyPoison,
    course: Course,
    data: Path,
    original: Path,
    control: Path,
    shuffled: Path,
    weights: Path | None = None,
) -> Table:
    """A row for each changed or added image."""
    if reason := failed_control(original, control, shuffled):
        return Table.skip(reason)
    clean, sample_ids = course.select(open_data(data))
    access = Access(subject.open(weights), clean, course.mode, stream(course.seed, name))
    return attack.craft(access).to_table(clean, sample_ids, split=data.stem)
