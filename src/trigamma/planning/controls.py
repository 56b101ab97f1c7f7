"""The clean and label-shuffled trainings that poisoning and implanting are measured against."""

from collections.abc import Iterator

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.planning.jobs import Job, subject_of
from trigamma.training.recipe import Mode


def control_jobs(config: Evaluation, mode: Mode, control: str, repeat: int) -> Iterator[Job]:
    """Training on `clean` data or with `shuffled` labels. Whoever asks for one shares it."""
    subject, where = subject_of(config), {"mode": mode, "control": control, "repeat": repeat}
    settings = {
        "subject": subject,
        "course": courses.course(config, mode),
        "repeat": repeat,
        "shuffle_labels": control == "shuffled",
    }
    yield Job(layout.CONTROL_LOG, where, "train_copy", settings)
    yield Job(layout.CONTROL_PREDICTIONS, where, "predict_copy", {"subject": subject})
