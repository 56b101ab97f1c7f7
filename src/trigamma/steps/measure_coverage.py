"""Parse the model, and measure what the test set covers (the patent's steps 1 to 3)."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors.torch import save_file

from trigamma.coverage.meter import Meter
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import PROFILE_IMAGES, Measures
from trigamma.coverage.structure import layer_rows
from trigamma.steps.predictions import chunks
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table

SIDES = pa.list_(pa.int64())
SCHEMA = pa.schema(
    {
        **dict.fromkeys(("name", "type", "kind", "activation", "same_as"), pa.string()),
        **dict.fromkeys(("depth", "call"), pa.int64()),
        **dict.fromkeys(("output", "map", "kernel_size", "stride", "padding", "dilation"), SIDES),
        "ceil_mode": pa.bool_(),
        "output_size": SIDES,
        "through": pa.list_(pa.string()),
    }
)


def run(
    subject: Subject,
    settings: Measures,
    test: Path,
    covered: Path,
    train: Path | None = None,
    weights: Path | None = None,
) -> Table:
    """A row for each layer, depth first. The neurons that are covered go to `covered`."""
    model, data = subject.open(weights), open_data(test)
    probe = Probe(model, data.pixels)
    meter = Meter(probe, settings)
    # By digest, so that the order of the images decides nothing.
    digests = Table.read(train or test, ["sample_digest"])["sample_digest"]
    usual, rows = open_data(train or test), np.sort(np.argsort(digests)[:PROFILE_IMAGES])
    for part in chunks(usual):
        meter.profile(usual.pixels[rows[part]])
    meter.add(data.pixels, Progress(len(data), "images"))
    save_file(meter.state, covered)
    return Table(
        pa.Table.from_pylist(layer_rows(model, probe.structure), SCHEMA),
        {"profile_split": (train or test).stem, "profile_images": len(rows)},
    )
