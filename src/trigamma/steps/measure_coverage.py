"""Parse the model, and measure what the test set covers (the patent's steps 1 to 3)."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors.torch import save_file

from trigamma.coverage.layers import LAYERS, layer_rows
from trigamma.coverage.meter import Meter
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import PROFILE_IMAGES, Measures
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data, open_digests
from trigamma.steps.subject import Subject
from trigamma.tables import Table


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
    profiled = train or test
    # By digest, so that the order of the images decides nothing.
    rows = np.sort(np.argsort(open_digests(profiled))[:PROFILE_IMAGES])
    usual = open_data(profiled)
    for part in usual.chunks(rows):
        meter.profile(usual.pixels[part])
    meter.add(data.pixels, Progress(len(data), "images"))
    save_file(meter.state, covered)
    return Table(
        pa.Table.from_pylist(layer_rows(model, probe.structure), LAYERS),
        {"profile_split": profiled.stem, "profile_images": len(rows)},
    )
