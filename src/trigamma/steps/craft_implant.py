"""Make the poisoned data set that plants one backdoor."""

from pathlib import Path

from trigamma.backdoor.implant import poison_with
from trigamma.backdoor.trigger import AnyTrigger
from trigamma.randomness import stream
from trigamma.steps.stored import open_data
from trigamma.tables import Table
from trigamma.training.controls import failed_control
from trigamma.training.course import Course


def run(
    name: str, trigger: AnyTrigger, course: Course, data: Path, original: Path, control: Path
) -> Table:
    """A row for each poisoned image."""
    if reason := failed_control(original, control):
        return Table.skip(reason)
    clean, sample_ids = course.select(open_data(data))
    changes = poison_with(trigger, clean, stream(course.seed, name))
    return changes.to_table(clean, sample_ids, split=data.stem)
