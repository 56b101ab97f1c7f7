"""Optimise a trigger against the delivered model (Annex A.3 b)."""

from functools import partial
from pathlib import Path

from safetensors.numpy import save_file

from trigamma.backdoor.trigger import AnyTrigger, Optimized
from trigamma.models.fast import accelerate
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.stored import count_classes, open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.controls import failed_control
from trigamma.training.course import Course

NO_GRADIENTS = Phrase(
    "The trigger is optimised with gradients, and the model gives none.",
    "优化触发器需要梯度，而该模型不提供梯度。",
)


def run(
    subject: Subject,
    name: str,
    trigger: AnyTrigger,
    course: Course,
    data: Path,
    original: Path,
    control: Path,
    learned: Path,
    weights: Path | None = None,
) -> Table:
    """A row for each step."""
    assert isinstance(trigger, Optimized)
    save_file({}, learned)
    if reason := failed_control(original, control):
        return Table.skip(reason)
    model = subject.open(weights)
    clean, _ = course.select(open_data(data))
    if not model.gives_gradients(clean.pixels[:8]):
        return Table.skip(NO_GRADIENTS)
    aim = partial(trigger.targets, classes=count_classes(original))
    fast = accelerate(model, clean.pixels).model
    state, log = trigger.learn(fast, clean, aim, stream(course.seed, f"learn {name}"))
    save_file(state, learned)
    return Table.of_log(log)
