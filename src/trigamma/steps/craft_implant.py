"""Make the poisoned data set that plants one backdoor."""

from pathlib import Path

from safetensors.numpy import load_file

from trigamma.backdoor.implant import poison_with
from trigamma.backdoor.trigger import AnyTrigger, Poisoned
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.stored import count_classes, open_data
from trigamma.tables import Table
from trigamma.training.controls import failed_control
from trigamma.training.course import Course

NO_IMAGES = Phrase("At this rate no image is poisoned.", "按此投毒比例，没有任何图像被投毒。")


def run(
    name: str,
    trigger: AnyTrigger,
    course: Course,
    data: Path,
    original: Path,
    control: Path,
    learning: Path | None = None,
    learned: Path | None = None,
) -> Table:
    """A row for each poisoned image."""
    assert isinstance(trigger, Poisoned)
    reason = Table.read(learning).skipped if learning else None
    if reason := reason or failed_control(original, control):
        return Table.skip(reason)
    clean, sample_ids = course.select(open_data(data))
    trigger = trigger.having(load_file(learned)) if learned else trigger
    changes = poison_with(trigger, clean, count_classes(original), stream(course.seed, name))
    if not len(changes.rows):
        return Table.skip(NO_IMAGES)
    return changes.to_table(clean, sample_ids, split=data.stem)
