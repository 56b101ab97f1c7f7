"""Plant a backdoor whose attacker controls the training loop."""

from functools import partial
from pathlib import Path

from safetensors.numpy import save_file

from trigamma.backdoor.trigger import AnyTrigger, InLoop
from trigamma.randomness import stream
from trigamma.steps.copies import starting_model, train_and_save
from trigamma.steps.stored import count_classes, open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.changes import Changes
from trigamma.training.controls import failed_control
from trigamma.training.course import Course


def run(
    subject: Subject,
    name: str,
    trigger: AnyTrigger,
    course: Course,
    data: Path,
    original: Path,
    control: Path,
    trained: Path,
    learned: Path,
    fingerprint: str,
    weights: Path | None = None,
) -> Table:
    """A row for each epoch."""
    assert isinstance(trigger, InLoop)
    if reason := failed_control(original, control):
        trained.touch()
        learned.touch()
        return Table.skip(reason)
    clean, _ = course.select(open_data(data))
    rng = stream(course.seed, f"train {name}")
    model = starting_model(subject, course, weights, rng)
    aim = partial(trigger.targets, classes=count_classes(original))
    objective, companions, state = trigger.planting(clean, aim, model, rng)
    log = train_and_save(
        model, clean, Changes.none(clean), course, rng, trained, fingerprint, objective, companions
    )
    save_file(state(), learned)
    return log
