"""The jobs of clause 5.4."""

from collections.abc import Iterator

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.planning.controls import control_jobs, copy_jobs
from trigamma.planning.jobs import Job, subject_of
from trigamma.poisoning.poison import Poison
from trigamma.training.recipe import Mode


def jobs(config: Evaluation) -> Iterator[Job]:
    """For each attack and mode: the poison, and each training on it with its control."""
    if not (settings := config.poisoning):
        return
    patterns = layout.POISONED_LOG, layout.POISONED_PREDICTIONS
    for name, attack in settings.attacks.items():
        for mode in courses.poison_modes(config, attack):
            if courses.obstacle(config, mode):
                continue
            yield from control_jobs(config, mode, "shuffled", 0)
            yield _crafting(config, name, attack, mode)
            for repeat in range(settings.repeats):
                yield from control_jobs(config, mode, "clean", repeat)
                yield from copy_jobs(
                    config, patterns, {"name": name, "mode": mode, "repeat": repeat}
                )


def _crafting(config: Evaluation, name: str, attack: Poison, mode: Mode) -> Job:
    course = courses.course(config, mode)
    attack = attack.model_copy(update={"modes": None})
    return Job(
        layout.POISON,
        {"name": name, "mode": mode},
        "craft_poison",
        {"subject": subject_of(config), "course": course, "attack": attack},
        work=lambda sizes: attack.passes(course.size(sizes.images), sizes.shape),
    )
