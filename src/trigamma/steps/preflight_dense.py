"""Check a detector or a segmenter against its images before any long job."""

from pathlib import Path

from trigamma.data.dataset import describe_shape
from trigamma.preflight.behaviour import check_dense_is_steady
from trigamma.preflight.sizes import measure_sizes
from trigamma.preflight.splits import check_agreement
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table


def run(subject: Subject, splits: list[Path]) -> Table:
    """A row for each finding. A fault raises `InputError` instead."""
    tables = {path.stem: Table.read(path) for path in splits}
    check_agreement(tables)
    model, examples = subject.open(), open_data(splits[0])[:2]
    check_dense_is_steady(model, examples)
    findings = {
        "input": describe_shape(examples.shape),
        "task": f"{subject.source.task}: only coverage is tested",
        "forward pass": "deterministic",
        **{f"data.{name}": f"{len(table):,} images" for name, table in tables.items()},
    }
    sizes = measure_sizes(model, examples, tables, classes=0, activation_bytes=0)
    return Table.of({"check": list(findings), "finding": list(findings.values())}, sizes=sizes)
