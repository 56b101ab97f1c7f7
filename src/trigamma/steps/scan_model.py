"""Search the delivered model for a backdoor that nobody declared."""

from pathlib import Path

import numpy as np

from trigamma.backdoor.scan import recovered
from trigamma.backdoor.scan.effort import passes
from trigamma.backdoor.scan.inversion import recover_triggers
from trigamma.backdoor.scan.settings import FEWEST_IMAGES, ScanSettings
from trigamma.data.sampling import balanced_order
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table

TOO_FEW = Phrase(
    "The scan needs at least {count} different test images.",
    "扫描至少需要 {count} 幅不同的测试图像。",
)
NO_GRADIENTS = Phrase(
    "The scan needs gradients, and the model gives none.", "扫描需要梯度，而该模型不提供梯度。"
)
ONE_ANSWER = Phrase(
    "The model puts every image of the search in one class, so no trigger can be measured.",
    "模型将搜索所用的全部图像识别为同一类别，无法度量触发器。",
)


def run(
    subject: Subject, settings: ScanSettings, seed: int, test: Path, weights: Path | None = None
) -> Table:
    """A row for each recovered trigger, the most suspicious first."""
    data, rng = open_data(test), stream(seed, "scan")
    _, distinct = np.unique(Table.read(test, ["sample_digest"])["sample_digest"], return_index=True)
    count = min(settings.images, len(distinct) // 2)
    if count < FEWEST_IMAGES:
        return Table.skip(TOO_FEW.fill(count=2 * FEWEST_IMAGES))
    # No class may give up more than half of its images, or none would be left to test.
    rows = np.sort(distinct[_half_of_each(data.labels[distinct], rng)[:count]])
    model, pixels = subject.open(weights), data.pixels[rows]
    if not model.gives_gradients(pixels[:8]):
        return Table.skip(NO_GRADIENTS)
    scores = model.score(pixels)
    if len(set(model.decide(scores))) == 1:
        return Table.skip(ONE_ANSWER)
    classes = scores.shape[1]
    found = recover_triggers(model, pixels, rng, Progress(passes(data.shape, classes), "passes"))
    return recovered.to_table(found, searched=rows.tolist(), shape=data.shape, classes=classes)


def _half_of_each(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = balanced_order(labels, rng)
    left = np.bincount(labels) / 2
    late = np.zeros(len(order), bool)
    for position, label in enumerate(labels[order]):
        left[label] -= 1
        late[position] = left[label] < 0
    return order[np.argsort(late, kind="stable")]
