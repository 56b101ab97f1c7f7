"""Test the scan's most suspicious trigger on images that its search did not see."""

from pathlib import Path

import numpy as np

from trigamma.backdoor.scan.recovered import from_table
from trigamma.config.samples import Samples
from trigamma.data.halves import among
from trigamma.randomness import stream
from trigamma.steps import trigger_set
from trigamma.steps.stored import open_data, open_digests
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
    data, digests = open_data(test), open_digests(test)
    unseen = np.flatnonzero(~among(digests, digests[found.facts["searched"]]))
    return trigger_set.answers(
        "scan",
        from_table(found)[0],
        data,
        rows=trigger_set.choose(data, unseen, samples, seed),
        clean_scores=Table.read(original, ["scores"])["scores"],
        delivered=subject.open(weights),
        implanted=None,
        rng=stream(seed, "scan control"),
    )
