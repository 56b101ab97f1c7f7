"""How the report describes the training of a copy of the model."""

from trigamma import courses, layout
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.training.recipe import Mode, Recipe


def run_name(name: str, mode: Mode) -> Phrase:
    """An attack in one mode."""
    return Phrase("{name} ({mode})", "{name}（{mode}）").fill(name=name, mode=words.MODE[mode])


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
        recipe=words.settings(course.recipe, *_unused(course.recipe)),
    )


def _unused(recipe: Recipe) -> set[str]:
    """The defaults of the built-in loop say nothing about a user's own function."""
    fields = type(recipe).model_fields
    return {key for key, value in recipe if recipe.function and value == fields[key].default}
