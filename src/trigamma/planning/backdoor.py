"""The jobs of clause 5.5."""

from collections.abc import Iterator

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.planning.controls import control_jobs
from trigamma.planning.jobs import Job, subject_of


def jobs(config: Evaluation) -> Iterator[Job]:
    """A trigger set for each trigger, and before it the implanting of those that need it."""
    if not (settings := config.backdoor):
        return
    subject = subject_of(config)
    for name, (scenario, trigger) in settings.triggers().items():
        if courses.trigger_obstacle(config, scenario, trigger):
            continue
        where, shared = {"name": name}, {"name": name, "trigger": trigger}
        if scenario == "implant":
            course = courses.course(config, courses.implant_mode(config, trigger))
            training = {"subject": subject, "course": course, "repeat": 0}
            yield from control_jobs(config, course.mode, "clean", 0)
            yield Job(layout.IMPLANT_POISON, where, "craft_implant", shared | {"course": course})
            yield Job(layout.IMPLANT_LOG, where, "train_copy", training)
        testing = {"subject": subject, "scenario": scenario, "seed": config.seed}
        yield Job(layout.TRIGGER_SET, where, "apply_trigger", shared | testing)
