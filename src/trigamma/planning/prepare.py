"""The jobs that every test starts from."""

from collections.abc import Iterator

from trigamma import courses, layout
from trigamma.evaluation import Evaluation
from trigamma.planning.jobs import Job, subject_of

MODEL_LIBRARIES = ("torch", "torchvision", "timm", "transformers")
"""An architecture's file may build on any of them."""
SPLITS = ("test", "train", "incremental")


def jobs(config: Evaluation) -> Iterator[Job]:
    """The model, the data, the checks on both, and the clean predictions."""
    subject = subject_of(config)
    yield Job(layout.CARD, {}, "load_model", {"source": subject.source}, MODEL_LIBRARIES)
    for split in SPLITS:
        if source := getattr(config.data, split):
            settings = {"source": source, "classes": config.data.classes}
            if split == "test" and config.retest and config.retest.half:
                settings["half"] = True
            yield Job(layout.DATA, {"split": split}, "read_data", settings, ("pillow",))
    if not config.model.classifies:
        yield Job(layout.PREFLIGHT, {}, "preflight_dense", {"subject": subject})
        return
    tests = {"adversarial": config.adversarial, "backdoor": config.backdoor}
    recipes = {"training": config.training, "finetuning": config.finetuning}
    own = {"recipes": {k: r for k, r in recipes.items() if r and (r.frozen or r.function)}}
    yield Job(layout.PREFLIGHT, {}, "preflight", {"subject": subject, **tests, **own})
    if config.model.train and not config.retest:
        course = courses.course(config, "retrain")
        settings = {"subject": subject, "course": course, "repeat": "model"}
        yield Job(
            layout.MODEL_LOG, {}, "train_copy", settings, work=lambda s: course.passes(s.images)
        )
    yield Job(
        layout.PREDICTIONS,
        {},
        "predict_clean",
        {"subject": subject},
        work=lambda s: s.images["test"],
    )
    expected = {"expected_accuracy": config.model.expected_accuracy}
    yield Job(layout.ACCURACY, {}, "check_accuracy", expected, ())
