"""Find the budget at which each seed breaks."""

from collections.abc import Iterator
from pathlib import Path

from trigamma.adversarial.attack import NO_GRADIENTS
from trigamma.adversarial.blocks import groups
from trigamma.adversarial.curve import attack_at, trace
from trigamma.adversarial.curve_settings import Curve
from trigamma.data import png
from trigamma.models.fast import accelerate
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table


def run(
    subject: Subject, curve: Curve, seed: int, test: Path, seeds: Path, weights: Path | None = None
) -> Iterator[Table]:
    """A row for each seed."""
    model, data = subject.open(weights), open_data(test)
    if not attack_at(curve).can_run(model, data.pixels):
        yield Table.skip(NO_GRADIENTS)
        return
    chosen = Table.read(seeds).part(slice(curve.samples))
    fast, progress = accelerate(model, data.pixels), Progress(len(chosen), "seeds")
    for part in map(chosen.part, groups(model, data.shape, len(chosen))):
        ids = part["sample_id"]
        breaks = trace(model, fast, data[ids], curve, seed, ids.tolist())
        columns = {
            **{key: part[key] for key in ("sample_id", "sample_digest", "label")},
            "epsilon": breaks.epsilon,
            "prediction": breaks.predictions,
            "image": png.to_column(breaks.images),
        }
        yield Table.of(columns, norm=curve.norm, budgets=curve.budgets(data.shape))
        progress(len(part))
