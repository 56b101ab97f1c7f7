"""Search for mutants that add coverage, or make their unguided control (the patent's step 4)."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from safetensors.numpy import load_file

from trigamma.adversarial.attack import NO_GRADIENTS, Attack, LearnedAttack
from trigamma.coverage import search
from trigamma.coverage.breeding import Breeder
from trigamma.coverage.mutants import TRIALS, kept_columns
from trigamma.coverage.mutation import Bound, Mutators
from trigamma.coverage.oracle import oracle_for
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import Generation
from trigamma.data.dataset import Dataset, same_labels
from trigamma.data.sampling import balanced_order
from trigamma.models.classifier import Classifier
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data, open_digests
from trigamma.steps.subject import Subject
from trigamma.tables import Table, read_facts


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
    probe = Probe(model, data.pixels)
    obstacles = {name: _obstacle(each, model, data) for name, each in settings.mutators.items()}
    attacks = {name: each for name, each in settings.mutators.items() if not obstacles[name]}
    can_search = bool(attacks and probe.structure.counted("convolution"))
    learned = {
        name: attack.learn(model, open_data(train or test), seed)[0]
        for name, attack in attacks.items()
        if can_search and isinstance(attack, LearnedAttack)
    }
    budget = read_facts(guided)["passes"] if guided else settings.budget(usual_passes, data.shape)
    breeder = Breeder(
        probe,
        data,
        Mutators(attacks, probe.fast, learned),
        Bound(settings.linf, settings.ssim),
        oracle_for(subject.source.task, model, data, settings),
        settings.group_size,
        seed,
        "coverage control" if guided else "coverage",
        Progress(budget, "passes"),
    )
    ledger = search.Ledger(load_file(covered)["principal"], breeder)
    seeds, stop = _seeds(data, predictions, settings, seed), None
    if can_search and guided:
        search.unguided(ledger, seeds, len(Table.read(guided, ["sample_id"])), budget)
    elif can_search:
        stop = search.guided(ledger, seeds, settings, budget)
    Table(pa.Table.from_pylist(breeder.trials, TRIALS)).write(trials, {})
    return Table.of(
        kept_columns(ledger, model, open_digests(test)),
        seeds=len(seeds),
        stop=stop,
        passes=breeder.passes.total(),
        mutators={
            name: {"attempts": breeder.attempts[name], "passes": breeder.passes[name]}
            for name in attacks
        },
        unusable={name: why for name, why in obstacles.items() if why},
    )


def _obstacle(attack: Attack, model: Classifier, data: Dataset) -> Phrase | None:
    if not attack.can_run(model, data.pixels[:1]):
        return NO_GRADIENTS
    return attack.obstacle(model, data.shape)


def _seeds(
    data: Dataset, predictions: Path | None, settings: Generation, seed: int
) -> NDArray[np.int64]:
    """Only images that the model gets right, so that a failure is the mutation's doing."""
    right = np.arange(len(data))
    if predictions:
        said = Table.read(predictions, ["prediction"])["prediction"]
        right = right[same_labels(data.labels, said)]
    order = right[balanced_order(data.labels[right], stream(seed, "coverage seeds"))]
    return order if settings.seeds == "all" else order[: settings.seeds]
