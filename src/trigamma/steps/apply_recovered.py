"""Test the scan's most suspicious trigger on images that its search did not see."""

from pathlib import Path

import numpy as np

from trigamma.backdoor.scan.recovered import from_table
from trigamma.config.samples import Samples
from trigamma.randomness import stream
from trigamma.steps import trigger_set
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table


def run(
    subject: Subject,
    samples: Samples,
    seed: int,
    test: Path,
    original: Path,
    scan: Path,
    weights: Path | None = None,
) -> Table:
    """A row for each test image that is neither one of the search's nor a copy of one."""
    found = Table.read(scan)
    if found.skipped:
        return Table.skip(found.skipped)
    data, digests = open_data(test), Table.read(test, ["sample_digest"])["sample_digest"]
    seen = set(digests[found.facts["searched"]])
    rows = trigger_set.choose(data, np.flatnonzero([d not in seen for d in digests]), samples, seed)
    clean, model = Table.read(original, ["scores"])["scores"], subject.open(weights)
    trigger, rng = from_table(found)[0], stream(seed, "scan control")
    return trigger_set.answers("scan", trigger, data, rows, clean, model, None, rng)
