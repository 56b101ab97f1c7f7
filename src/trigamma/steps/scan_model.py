"""Search the delivered model for a backdoor that nobody declared."""

from pathlib import Path

from trigamma.backdoor.scan import recovered
from trigamma.backdoor.scan.effort import passes
from trigamma.backdoor.scan.images import search_rows
from trigamma.backdoor.scan.inversion import recover_triggers
from trigamma.backdoor.scan.settings import FEWEST_IMAGES, ScanSettings
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data, open_digests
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
    rows = search_rows(data.labels, open_digests(test), settings.images, rng)
    if len(rows) < FEWEST_IMAGES:
        return Table.skip(TOO_FEW.fill(count=2 * FEWEST_IMAGES))
    model, pixels = subject.open(weights), data.pixels[rows]
    if not model.gives_gradients(pixels[:8]):
        return Table.skip(NO_GRADIENTS)
    scores = model.score(pixels)
    if len(set(model.decide(scores))) == 1:
        return Table.skip(ONE_ANSWER)
    classes = scores.shape[1]
    found = recover_triggers(model, pixels, rng, Progress(passes(data.shape, classes), "passes"))
    return recovered.to_table(found, searched=rows.tolist(), shape=data.shape, classes=classes)
