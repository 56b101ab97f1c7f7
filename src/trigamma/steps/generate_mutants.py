"""Search for mutants that add coverage, or make their unguided control (the patent's step 4)."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file

from trigamma.adversarial.attack import Attack, LearnedAttack
from trigamma.coverage import search
from trigamma.coverage.breeding import Breeder
from trigamma.coverage.mutation import Bound, Mutators
from trigamma.coverage.oracle import LabelOracle, Oracle, SeedOracle, box_overlap, mask_overlap
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import Generation
from trigamma.data import png
from trigamma.data.dataset import Dataset, same_labels
from trigamma.data.distances import distances
from trigamma.data.sampling import balanced_order
from trigamma.models.classifier import Classifier
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.attacked import NO_GRADIENTS
from trigamma.steps.predictions import chunks
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table

TRIALS = pa.schema(
    {
        **{"sample_id": pa.int64(), "mutator": pa.string(), "passes": pa.int64()},
        **{"failed": pa.bool_(), "gain": pa.int64(), "kept": pa.bool_()},
    }
)


def run(
    subject: Subject,
    settings: Generation,
    usual_passes: int,
    seed: int,
    test: Path,
    covered: Path,
    trials: Path,
    predictions: Path | None = None,
    train: Path | None = None,
    guided: Path | None = None,
    weights: Path | None = None,
) -> Table:
    """A row for each mutant that is kept. Given the `guided` ones, it makes their control."""
    model, data = subject.open(weights), open_data(test)
    probe, oracle = (
        Probe(model, data.pixels),
        oracle_for(subject.source.task, model, data, settings),
    )
    unusable = {n: why for n, a in settings.mutators.items() if (why := _obstacle(a, model, data))}
    attacks = {name: a for name, a in settings.mutators.items() if name not in unusable}
    runs = bool(attacks and probe.structure.counted("convolution"))
    learned = {
        name: attack.learn(model, open_data(train or test), seed)[0]
        for name, attack in attacks.items()
        if runs and isinstance(attack, LearnedAttack)
    }
    rival = Table.read(guided, ["sample_id"]) if guided else None
    budget = settings.budget(usual_passes, data.shape) if rival is None else rival.facts["passes"]
    breeder = Breeder(
        probe,
        data,
        Mutators(attacks, probe.fast, learned),
        Bound(settings.linf, settings.ssim),
        oracle,
        settings.group_size,
        seed,
        "coverage control" if guided else "coverage",
        Progress(budget, "passes"),
    )
    ledger = search.Ledger(load_file(covered)["principal"], breeder)
    seeds, stop = _seeds(data, predictions, settings, seed), None
    if runs and rival is None:
        stop = search.guided(ledger, seeds, settings, budget)
    elif runs and rival is not None:
        search.unguided(ledger, seeds, len(rival), budget)
    Table(pa.Table.from_pylist(breeder.trials, TRIALS)).write(trials, {})
    return Table.of(
        _columns(ledger, model, Table.read(test, ["sample_digest"])["sample_digest"]),
        seeds=len(seeds),
        stop=stop,
        passes=breeder.passes.total(),
        mutators={
            n: {"attempts": breeder.attempts[n], "passes": breeder.passes[n]} for n in attacks
        },
        unusable=unusable,
    )


def oracle_for(task: str, model: Classifier, data: Dataset, settings: Generation) -> Oracle:
    """What decides whether the model fails on a mutant."""
    masks = partial(mask_overlap, least_area=settings.least_area)
    if task == "segmentation":
        return SeedOracle(model, data, masks, settings.iou)
    if task == "detection":
        return SeedOracle(model, data, box_overlap, settings.iou)
    return LabelOracle(model, data)


def _obstacle(attack: Attack, model: Classifier, data: Dataset) -> Phrase | None:
    if not attack.can_run(model, data.pixels[:1]):
        return NO_GRADIENTS
    return attack.obstacle(model, data.shape)


def _seeds(data: Dataset, predictions: Path | None, settings: Generation, seed: int) -> Any:
    """Only images that the model gets right, so that a failure is the mutation's doing."""
    right = np.arange(len(data))
    if predictions:
        said = Table.read(predictions, ["prediction"])["prediction"]
        right = right[same_labels(data.labels, said)]
    order = right[balanced_order(data.labels[right], stream(seed, "coverage seeds"))]
    return order if settings.seeds == "all" else order[: settings.seeds]


def _columns(ledger: search.Ledger, model: Classifier, digests: Any) -> dict[str, Any]:
    """The untouched model gives the verdicts, and the distances are from the original seeds."""
    kept, breeder = ledger.kept, ledger.breeder
    ids = np.array([mutant.sample_id for mutant in kept], np.int64)
    trials = [breeder.trials[mutant.trial] for mutant in kept]
    columns = {
        "split": pa.array(["test"] * len(kept), pa.string()),
        "sample_id": ids,
        "sample_digest": pa.array(digests[ids], pa.string()),
        "mutator": pa.array([mutant.lineage[-1] for mutant in kept], pa.string()),
        "lineage": pa.array([mutant.lineage for mutant in kept], pa.list_(pa.string())),
        "gain": np.array([trial["gain"] for trial in trials], np.int64),
        "failed": np.zeros(0, bool),
        "image": png.to_column(mutant.image for mutant in kept),
    }
    if not kept:
        return columns
    images = Dataset(np.stack([mutant.image for mutant in kept]), ids)
    parts = [
        breeder.oracle.compare(ids[part].tolist(), model.score(images.pixels[part]))
        | distances(breeder.test.pixels[ids[part]], images.pixels[part])
        for part in chunks(images)
    ]
    return columns | {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
