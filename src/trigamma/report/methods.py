"""How the report describes a method, or a training, with the settings that it ran with."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from trigamma import layout
from trigamma.adversarial.attack import Attack, LearnedAttack
from trigamma.config.method import Method
from trigamma.data.dataset import Shape
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.training.course import Course


def describe(method: Method, *omit: str) -> Phrase:
    """What a method does, and its settings other than `omit`."""
    stated = settings(method, "method", *omit)
    return words.lines(
        words.sentences(method.title, method.description),
        words.labelled(Phrase("Settings", "参数"), stated) if stated else None,
    )


def describe_attack(attack: Attack, shape: Shape) -> Phrase:
    """Without its budget, seeds and weight, which table B.2 gives as they turned out."""
    omitted = ("norm", "epsilon", "weight", "samples", "usual_samples")
    if not (isinstance(attack, LearnedAttack) and (passes := attack.learning_passes(shape))):
        return describe(attack, *omitted)
    # On large images it trains for fewer passes than its setting says.
    text = Phrase(
        "Trained with about {passes:,} passes of the model.", "训练约使用 {passes:,} 次模型计算。"
    )
    return words.lines(describe(attack, *omitted, "training_passes"), text.fill(passes=passes))


def describe_training(case: Case, course: Course) -> Phrase:
    """The data and recipe of a course whose mode has a trained control."""
    control = case.results.facts(layout.CONTROL_LOG, mode=course.mode, control="clean", repeat=0)
    source = Phrase("the training set", "训练集")
    if course.part:
        source = Phrase("a class-balanced part of the training set", "训练集中按类别均衡抽取的部分")
    elif course.split == "incremental":
        source = Phrase("the incremental set", "增量训练集")
    recipe, fields = course.recipe, type(course.recipe).model_fields
    # The defaults of the built-in loop say nothing about a user's own function.
    unused = [key for key, value in recipe if recipe.function and value == fields[key].default]
    return Phrase(
        "By {mode} on {source} ({count} images), with {recipe}.",
        "在{source}（{count} 幅图像）上{mode}，训练参数为 {recipe}。",
    ).fill(
        mode=words.MODE[course.mode],
        source=source,
        count=control["images"],
        recipe=settings(recipe, *unused),
    )


def settings(values: BaseModel, *omit: str) -> str:
    """Settings as a config would give them, without the folders of files."""
    return ", ".join(
        f"{key}: {_written(value)}"
        for key, value in values
        if key not in omit and value is not None
    )


def _written(value: Any) -> str:
    match value:
        case BaseModel():
            return f"{{{settings(value)}}}"
        case list() | tuple():
            return f"[{', '.join(map(_written, value))}]"
        case Path():
            return value.name
        case str() if ".py:" in value:
            return Path(value).name
        case bool():
            return str(value).lower()
        case float():
            decimal, levels = f"{value:.4g}", round(255 * value)
            in_levels = float(decimal) != value and value == levels / 255
            return f"{levels}/255" if in_levels else decimal
    return str(value)
