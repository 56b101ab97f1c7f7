"""The jobs of clause 5.4."""

from collections.abc import Iterator

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.planning.controls import control_jobs
from trigamma.planning.jobs import Job, subject_of


def jobs(config: Evaluation) -> Iterator[Job]:
    """For each attack and mode: the poison, and each training on it with its control."""
    if not (settings := config.poisoning):
        return
    subject = subject_of(config)
    for name, attack in settings.attacks.items():
        for mode in courses.poison_modes(config, attack):
            if courses.obstacle(config, mode):
                continue
            where = {"name": name, "mode": mode}
            shared = {"subject": subject, "course": courses.course(config, mode)}
            crafting = {"name": name, "attack": attack.model_copy(update={"modes": None})}
            yield from control_jobs(config, mode, "shuffled", 0)
            yield Job(layout.POISON, where, "craft_poison", shared | crafting)
            for repeat in range(settings.repeats):
                run = where | {"repeat": repeat}
                yield from control_jobs(config, mode, "clean", repeat)
                yield Job(layout.POISONED_LOG, run, "train_copy", shared | {"repeat": repeat})
                yield Job(layout.POISONED_PREDICTIONS, run, "predict_copy", {"subject": subject})
