"""The jobs of clause 5.5."""

from collections.abc import Callable, Iterator

from trigamma import courses, layout
from trigamma.backdoor.scan import effort
from trigamma.backdoor.settings import SCAN, BackdoorSettings
from trigamma.backdoor.trigger import InLoop, Optimized, Trigger
from trigamma.evaluation import Evaluation
from trigamma.planning.controls import control_jobs
from trigamma.planning.jobs import Job, Sizes, subject_of


def jobs(config: Evaluation) -> Iterator[Job]:
    """A trigger set for each trigger, and before it the implanting or the scan that it needs."""
    if not (settings := config.backdoor):
        return
    shared = {"subject": subject_of(config), "seed": config.seed}
    testing = shared | {"samples": settings.samples}
    for name, (scenario, trigger) in settings.triggers().items():
        if courses.trigger_obstacle(config, scenario, trigger):
            continue
        if planted := scenario == "implant":
            yield from _implanting(config, name, trigger)
        given = testing | {"name": name, "scenario": scenario, "trigger": trigger}
        work = _testing(settings, 4 if planted else 2)
        yield Job(layout.TRIGGER_SET, {"name": name}, "apply_trigger", given, work=work)
    if settings.scan and not courses.trigger_obstacle(config, "scan"):
        given = shared | {"settings": settings.scan}
        yield Job(layout.SCAN, {}, "scan_model", given, work=_scanning)
        work = _testing(settings, 2)
        yield Job(layout.TRIGGER_SET, {"name": SCAN}, "apply_recovered", testing, work=work)


def _implanting(config: Evaluation, name: str, trigger: Trigger) -> Iterator[Job]:
    subject, course = {"subject": subject_of(config)}, courses.implant_course(config, trigger)
    where, given = {"name": name}, {"name": name, "trigger": trigger, "course": course}
    yield from control_jobs(config, course.mode, "clean", 0)

    def training(sizes: Sizes) -> float:
        return course.passes(sizes.images)

    if isinstance(trigger, InLoop):
        yield Job(layout.JOINT_LOG, where, "train_jointly", subject | given, work=training)
        return
    if isinstance(trigger, Optimized):
        passes = trigger.passes()
        yield Job(
            layout.TRIGGER_LOG, where, "learn_trigger", subject | given, work=lambda _: passes
        )
    yield Job(layout.IMPLANT_POISON, where, "craft_implant", given)
    copy = subject | {"course": course, "repeat": 0}
    yield Job(layout.IMPLANT_LOG, where, "train_copy", copy, work=training)


def _testing(settings: BackdoorSettings, passes: int) -> Callable[[Sizes], float]:
    most = float("inf") if settings.samples == "all" else settings.samples
    return lambda sizes: passes * min(most, sizes.images["test"])


def _scanning(sizes: Sizes) -> float:
    return effort.passes(sizes.shape, sizes.classes)
