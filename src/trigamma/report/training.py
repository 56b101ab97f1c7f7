"""How the report describes the training of a copy of the model."""

from trigamma import courses, layout
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.training.recipe import Mode


def training_of(case: Case, mode: Mode) -> Phrase:
    """The data and recipe of a mode whose control has run."""
    course = courses.course(case.config, mode)
    facts = case.results.facts(layout.CONTROL_LOG, mode=mode, control="clean", repeat=0)
    source = Phrase("the training set", "训练集")
    if course.part:
        source = Phrase("a class-balanced part of the training set", "训练集中按类别均衡抽取的部分")
    elif course.split == "incremental":
        source = Phrase("the incremental set", "增量训练集")
    return Phrase(
        "Mode: {mode} on {source} ({count} images), with {recipe}.",
        "方式：在{source}（{count} 幅图像）上{mode}，训练参数为 {recipe}。",
    ).fill(
        mode=words.MODE[mode],
        source=source,
        count=facts["images"],
        recipe=words.settings(course.recipe),
    )
