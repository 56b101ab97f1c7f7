"""The clean and label-shuffled trainings that poisoning and implanting are measured against."""

from collections.abc import Iterator
from typing import Any

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.planning.jobs import Job, subject_of
from trigamma.training.recipe import Mode


def control_jobs(config: Evaluation, mode: Mode, control: str, repeat: int) -> Iterator[Job]:
    """Training on `clean` data or with `shuffled` labels. Whoever asks for one shares it."""
    where = {"mode": mode, "control": control, "repeat": repeat}
    patterns = layout.CONTROL_LOG, layout.CONTROL_PREDICTIONS
    yield from copy_jobs(config, patterns, where, shuffle_labels=control == "shuffled")


def copy_jobs(
    config: Evaluation, patterns: tuple[str, str], where: dict[str, Any], **extra: Any
) -> Iterator[Job]:
    """The training of a copy in the `mode` and `repeat` of `where`, and its predictions."""
    subject, course = {"subject": subject_of(config)}, courses.course(config, where["mode"])
    training = subject | {"course": course, "repeat": where["repeat"], **extra}
    yield Job(patterns[0], where, "train_copy", training, work=lambda s: course.passes(s.images))
    yield Job(patterns[1], where, "predict_copy", subject, work=lambda s: s.images["test"])
