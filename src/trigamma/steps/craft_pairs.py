"""Make and judge one attack's <original, attack> pairs (clause 5.3.3 b and c)."""

from functools import partial
from pathlib import Path

from safetensors.torch import load_file

from trigamma.adversarial.attack import AnyAttack
from trigamma.adversarial.craft import craft
from trigamma.data import png
from trigamma.data.distances import distances, norms
from trigamma.steps.attacked import NO_GRADIENTS, seeds_of
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table


def run(
    subject: Subject,
    name: str,
    attack: AnyAttack,
    seed: int,
    test: Path,
    seeds: Path,
    weights: Path | None = None,
    learning: Path | None = None,
    learned: Path | None = None,
) -> Table:
    """A row for each pair."""
    model, data = subject.open(weights), open_data(test)
    log = Table.read(learning) if learning else Table.of({})
    if attack.needs_gradients and not model.gives_gradients(data.pixels[:1]):
        return Table.skip(NO_GRADIENTS, applicable=True)
    if reason := log.skipped or attack.obstacle(model, data.shape):
        return Table.skip(reason, applicable=bool(log.skipped))
    chosen = seeds_of(attack, seeds, len(data), log.facts.get("split") == "test")
    originals = data[chosen["sample_id"]]
    against_seeds = partial(
        craft,
        model,
        originals,
        seed=seed,
        name=name,
        sample_ids=chosen["sample_id"].tolist(),
        learned=load_file(learned, str(model.device)) if learned else None,
        progress=Progress(len(chosen) * (1 + len(attack.controls())), "seeds"),
    )
    pairs = against_seeds(attack)
    columns = {
        **{key: chosen[key] for key in ("sample_id", "sample_digest", "label")},
        "prediction": pairs.predictions,
        "resisted": pairs.resisted,
        **distances(originals.pixels, pairs.images),
        "image": png.to_column(pairs.images),
        **{k: png.to_column(v) if v.ndim == 4 else v for k, v in pairs.columns.items()},
    }
    for key, variant in attack.controls().items():
        control = against_seeds(variant)
        columns[f"{key}_resisted"] = control.resisted
        columns[f"{key}_l0"] = norms(originals.pixels, control.images)["l0"]
    return Table.of(
        columns,
        applicable=True,
        norm=pairs.budget.norm,
        epsilon=pairs.budget.epsilon,
        seconds=pairs.seconds,
        forward_passes=pairs.forward_passes,
        backward_passes=pairs.backward_passes,
    )
