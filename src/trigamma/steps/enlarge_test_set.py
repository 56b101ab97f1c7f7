"""Measure coverage again with the saved mutants, and export the set (the patent's step 5)."""

from pathlib import Path

import pyarrow as pa
from safetensors.torch import load_file

from trigamma.coverage.export import export
from trigamma.coverage.layers import COVERAGE, coverage_rows, layer_rows
from trigamma.coverage.meter import Meter
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import Measures
from trigamma.data import png
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table, read_facts


def run(
    subject: Subject,
    settings: Measures,
    test: Path,
    covered: Path,
    guided: Path,
    unguided: Path,
    enlarged: Path,
    predictions: Path | None = None,
    weights: Path | None = None,
) -> Table:
    """A row for each layer and criterion. Nothing that the searches counted is taken on trust."""
    model, data = subject.open(weights), open_data(test)
    probe = Probe(model, data.pixels)
    meter, counts = Meter(probe, settings), {}
    for name, path in {"before": None, "after": guided, "control": unguided}.items():
        meter.restore(load_file(covered))
        if path and len(mutants := Table.read(path, ["image"])):
            meter.add(png.from_column(mutants.rows["image"]))
        counts[name] = meter.counts()
    rows = coverage_rows(layer_rows(model, probe.structure), counts)
    classes = read_facts(predictions)["classes"] if predictions else None
    export(data, Table.read(guided).rows, classes, enlarged)
    return Table(pa.Table.from_pylist(rows, COVERAGE))
