"""Make and judge one attack's <original, attack> pairs (clause 5.3.3 b and c)."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from safetensors.torch import load_file

from trigamma.adversarial.attack import COSTS, NO_GRADIENTS, AnyAttack, Attack
from trigamma.adversarial.blocks import groups
from trigamma.adversarial.craft import Pairs, craft, searched_with
from trigamma.data import png
from trigamma.data.dataset import Dataset
from trigamma.data.distances import distances, norms
from trigamma.steps.attacked import seeds_of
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
    shard: int = 0,
    shards: int = 1,
    weights: Path | None = None,
    learning: Path | None = None,
    learned: Path | None = None,
) -> Iterator[Table]:
    """A row for each pair."""
    model, data = subject.open(weights), open_data(test)
    log = Table.read(learning) if learning else Table.of({})
    if not attack.can_run(model, data.pixels):
        yield Table.skip(NO_GRADIENTS, applicable=True)
        return
    if reason := log.skipped or attack.obstacle(model, data.shape):
        yield Table.skip(reason, applicable=bool(log.skipped))
        return
    chosen = seeds_of(attack, seeds, data, log.facts.get("split") == "test")
    parts = groups(model, data.shape, len(chosen), shard, shards)
    budget, costs = attack.budget(data.shape), Counter[str]()
    facts = {"applicable": True, "norm": budget.norm, "epsilon": budget.epsilon}
    if not parts:
        yield Table.of({"sample_id": chosen["sample_id"][:0]}, **facts)
    progress = Progress(sum(part.stop - part.start for part in parts), "seeds")
    state = load_file(learned, str(model.device)) if learned else None
    fast = searched_with(model, data.pixels, attack, len(chosen))
    prepared = partial(craft, model, seed=seed, name=name, learned=state, fast=fast)
    changed = shards > 1  # The scores check a whole attack again.
    for part in map(chosen.part, parts):
        # A mapping that stayed open would count every image read so far as the job's memory.
        originals, ids = open_data(test)[part["sample_id"]], part["sample_id"].tolist()
        against = partial(prepared, originals, sample_ids=ids)
        pairs = against(attack)
        costs.update({key: getattr(pairs, key) for key in COSTS})
        columns = {key: part[key] for key in ("sample_id", "sample_digest", "label")}
        yield Table.of(columns | _columns(originals, pairs, attack, against), **facts, **costs)
        progress(len(part))
        changed |= bool((pairs.images != originals.pixels).any())
    attack.check_changed(name, data.shape, changed)


def _columns(
    originals: Dataset, pairs: Pairs, attack: Attack, against: Callable[[Attack], Pairs]
) -> dict[str, Any]:
    columns = {
        "prediction": pairs.predictions,
        "resisted": pairs.resisted,
        **distances(originals.pixels, pairs.images),
        "image": png.to_column(pairs.images),
        **{k: png.to_column(v) if v.ndim == 4 else v for k, v in pairs.columns.items()},
    }
    for key, variant in attack.controls().items():
        control = against(variant)
        columns[f"{key}_resisted"] = control.resisted
        columns[f"{key}_l0"] = norms(originals.pixels, control.images)["l0"]
    return columns
