"""The tables of a search: the mutants that it kept, and all that it tried."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trigamma.coverage.search import Ledger
from trigamma.data import png
from trigamma.data.distances import distances
from trigamma.models.classifier import Classifier

TRIALS = pa.schema(
    {
        "sample_id": pa.int64(),
        "mutator": pa.string(),
        "passes": pa.int64(),
        "failed": pa.bool_(),
        "gain": pa.int64(),
        "kept": pa.bool_(),
    }
)


def kept_columns(ledger: Ledger, model: Classifier, digests: NDArray[np.str_]) -> dict[str, Any]:
    """The untouched model gives the verdicts, and the distances are from the original seeds."""
    kept, breeder = ledger.kept, ledger.breeder
    ids = np.array([mutant.sample_id for mutant in kept], np.int64)
    columns = {
        "split": pa.array(["test"] * len(kept), pa.string()),
        "sample_id": ids,
        "sample_digest": pa.array(digests[ids], pa.string()),
        "mutator": pa.array([mutant.lineage[-1] for mutant in kept], pa.string()),
        "lineage": pa.array([mutant.lineage for mutant in kept], pa.list_(pa.string())),
        "gain": np.array([breeder.trials[mutant.trial]["gain"] for mutant in kept], np.int64),
        "failed": np.zeros(0, bool),
        "image": png.to_column(mutant.image for mutant in kept),
    }
    if not kept:
        return columns
    images = np.stack([mutant.image for mutant in kept])
    parts = [
        breeder.oracle.compare(ids[rows].tolist(), model.score(images[rows]))
        | distances(breeder.test.pixels[ids[rows]], images[rows])
        for rows in breeder.test.chunks(np.arange(len(kept)))
    ]
    return columns | {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
