"""Check a detector or a segmenter against its images before any long job."""

from pathlib import Path

import numpy as np

from trigamma.errors import InputError
from trigamma.preflight.behaviour import seconds_per_pass
from trigamma.preflight.splits import check_agreement
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table


def run(subject: Subject, splits: list[Path]) -> Table:
    """A row for each finding. A fault raises `InputError` instead."""
    tables = {path.stem: Table.read(path) for path in splits}
    check_agreement(tables)
    model, examples = subject.open(), open_data(splits[0])[:2]
    shape = "{2}×{0}×{1}".format(*examples.shape)
    try:
        first, second = model.score(examples.pixels), model.score(examples.pixels)
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"the model does not take {shape} images: {error}\n"
            "Check `model.input_size`, `model.arguments`, and that `mean` has a value a channel."
        ) from error
    if not np.allclose(first, second, atol=1e-3):
        raise InputError(
            "the model gives different outputs for the same image, so it cannot be its own oracle. "
            "Turn off its randomness in evaluation mode"
        )
    findings = {
        "input": shape,
        "task": f"{subject.source.task}: only coverage is tested",
        "forward pass": "deterministic",
        **{f"data.{name}": f"{len(table):,} images" for name, table in tables.items()},
    }
    sizes = {
        "images": {name: len(table) for name, table in tables.items()},
        "shape": examples.shape,
        "classes": 0,
        "parameters": sum(p.numel() for p in model.parameters()),
        "seconds_per_pass": seconds_per_pass(model, examples),
    }
    return Table.of({"check": list(findings), "finding": list(findings.values())}, sizes=sizes)
