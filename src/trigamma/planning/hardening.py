"""The jobs of clause 4. A hardened model's own jobs have a plan of their own."""

from collections.abc import Iterator
from typing import Any

from trigamma import layout, retests
from trigamma.evaluation import Evaluation
from trigamma.hardening.measure import Remedy, Screen
from trigamma.hardening.methods.cleaning import Cleaning
from trigamma.planning.jobs import Job, subject_of
from trigamma.training.course import Course


def jobs(config: Evaluation) -> Iterator[Job]:
    """The training of each remedy, cleaning's rankings, and each screen's verdicts."""
    for name, measure in config.hardening.items():
        if isinstance(measure, Remedy):
            yield from _remedy(config, name, measure)
        if isinstance(measure, Screen):
            yield from _screen(config, name, measure)


def _remedy(config: Evaluation, name: str, remedy: Remedy) -> Iterator[Job]:
    subject, course = {"subject": subject_of(config)}, retests.course(config, remedy)

    def ranking(pattern: str, where: dict[str, Any], course: Course) -> Job:
        assert isinstance(remedy, Cleaning)
        given = subject | {"course": course, "remove": remedy.remove}
        return Job(pattern, where, "rank_suspects", given, work=lambda s: course.size(s.images))

    if isinstance(remedy, Cleaning):
        yield ranking(layout.SUSPECTS, {"name": name}, course)
        for kind, attack, poisoned in retests.trials(config):
            where = {"name": name, "kind": kind, "attack": attack}
            yield ranking(layout.CLEANING_TRIAL, where, poisoned)
    yield Job(
        layout.HARDENED_LOG,
        {"name": name},
        "harden_model",
        subject | {"course": course, "remedy": remedy.model_copy(update={"retest": None})},
        work=lambda sizes: course.passes(sizes.images) * remedy.passes() / 3,
    )


def _screen(config: Evaluation, name: str, screen: Screen) -> Iterator[Job]:
    given = {"subject": subject_of(config), "screen": screen, "seed": config.seed}
    for attack in retests.screened(config, screen):
        yield Job(
            layout.SCREENED,
            {"name": name, "attack": attack},
            "screen_inputs",
            given,
            work=lambda sizes: min(3 * screen.samples, 2 * sizes.images["test"]) * screen.passes(),
        )
