"""Plant a backdoor whose attacker controls the training loop."""

from functools import partial
from pathlib import Path

from safetensors.numpy import save_file

from trigamma.backdoor.trigger import AnyTrigger, InLoop
from trigamma.models.load import save_weights
from trigamma.randomness import stream
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table, read_facts
from trigamma.training.checkpoint import Checkpoint
from trigamma.training.controls import failed_control
from trigamma.training.course import Course
from trigamma.training.trainer import has_diverged, train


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
    (clean, _), rng = course.select(open_data(data)), stream(course.seed, f"train {name}")
    seed = int(rng.integers(2**63))
    model = subject.fresh(seed) if course.mode == "retrain" else subject.open(weights)
    aim = partial(trigger.targets, classes=len(read_facts(original)["classes"]))
    objective, companions, state = trigger.planting(clean, aim, model, rng)
    checkpoint = Checkpoint(trained.with_name(f".{trained.name}.checkpoint"), fingerprint)
    model, log = train(
        model,
        clean,
        course.recipe,
        rng,
        progress=Progress(course.recipe.epochs * len(clean), "images"),
        objective=objective,
        companions=companions,
        checkpoint=checkpoint,
    )
    save_weights(model, trained)
    save_file(state(), learned)
    checkpoint.discard()
    return Table.of_log(log, diverged=has_diverged(model, clean.pixels[:8]), images=len(clean))
