"""Choose the correctly classified images that every attack starts from (clause 5.3.3 a)."""

from pathlib import Path

import numpy as np

from trigamma.config.samples import Samples
from trigamma.data.dataset import same_labels
from trigamma.data.sampling import balanced_order
from trigamma.randomness import stream
from trigamma.steps.stored import open_digests
from trigamma.tables import Table


def run(samples: Samples | None, usual: int, seed: int, test: Path, predictions: Path) -> Table:
    """A row a seed. Any first few are balanced over classes, and spread over confidence."""
    clean = Table.read(predictions)
    labels, scores = clean["label"], clean["scores"]
    right = np.flatnonzero(same_labels(labels, clean["prediction"]))
    if labels.ndim == 2:
        margin = np.abs(scores).min(axis=1)
    else:
        second, first = np.partition(scores, -2, axis=1)[:, -2:].T
        margin = first - second
    count = len(right) if samples == "all" else samples or max(usual, scores.shape[1])
    ids = right[balanced_order(labels[right], stream(seed, "seeds"), margin[right])[:count]]
    digests = open_digests(test)[ids]
    return Table.of(
        {"sample_id": ids, "sample_digest": digests, "label": labels[ids], "margin": margin[ids]}
    )
