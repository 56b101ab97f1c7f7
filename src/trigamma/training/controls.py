"""Whether a way of training can show anything about the delivered model."""

from pathlib import Path

from trigamma.data.dataset import same_labels
from trigamma.phrases import Phrase
from trigamma.tables import Table

TOLERANCE = 0.03

DIVERGED = Phrase("Training on clean data diverged.", "使用纯净数据的对照训练发散。")
UNLIKE = Phrase(
    "The recipe does not reproduce the model: on clean data it reaches {control:.3f}, against "
    "{original:.3f} for the delivered model.",
    "训练方案无法复现原模型：纯净数据对照为 {control:.3f}，而原模型为 {original:.3f}。",
)
GENTLE = Phrase(
    "The recipe is too gentle to show harm: with every label shuffled it still reaches "
    "{shuffled:.3f}, against {control:.3f} on clean data.",
    "训练方案过于温和，无法体现危害：标签全部打乱后仍为 {shuffled:.3f}，而纯净数据对照为 "
    "{control:.3f}。",
)


def accuracy(predictions: Table) -> float:
    """The share of a prediction table that is right."""
    return float(same_labels(predictions["prediction"], predictions["label"]).mean())


def fault(original: float, control: float, shuffled: float | None = None) -> Phrase | None:
    """What is wrong with a recipe whose clean and label-shuffled controls reach these figures."""
    if control < original - TOLERANCE - 1e-9:
        return UNLIKE.fill(control=control, original=original)
    if shuffled is not None and shuffled > control - TOLERANCE:
        return GENTLE.fill(shuffled=shuffled, control=control)
    return None


def failed_control(original: Path, control: Path, shuffled: Path | None = None) -> Phrase | None:
    """`fault` of stored predictions by accuracy, which decides whether poisoned runs are made."""
    clean = Table.read(control)
    if reason := clean.skipped or (DIVERGED if clean.facts["diverged"] else None):
        return reason
    positive = accuracy(Table.read(shuffled)) if shuffled else None
    return fault(accuracy(Table.read(original)), accuracy(clean), positive)
