"""The tables with a row for each layer: what it is, and how much of it is covered."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from trigamma.coverage.hooks import Place
from trigamma.coverage.meter import Counts
from trigamma.coverage.structure import Structure
from trigamma.models.classifier import Classifier

SIDES = pa.list_(pa.int64())
LAYERS = pa.schema(
    {
        **dict.fromkeys(("name", "type", "kind", "activation", "same_as"), pa.string()),
        **dict.fromkeys(("depth", "call"), pa.int64()),
        **dict.fromkeys(("output", "map", "kernel_size", "stride", "padding", "dilation"), SIDES),
        "ceil_mode": pa.bool_(),
        "output_size": SIDES,
        "through": pa.list_(pa.string()),
    }
)
COVERAGE = pa.schema(
    {
        "layer": pa.int64(),
        **dict.fromkeys(("name", "kind", "criterion"), pa.string()),
        **dict.fromkeys(("total", "before", "after", "control"), pa.int64()),
    }
)

Row = dict[str, Any]


def layer_rows(model: Classifier, structure: Structure) -> list[Row]:
    """A row for each call of each module, and under a module the layers that it calls itself."""
    rows = _module_rows(model, structure)
    layers = {row["place"]: row for row in rows if "place" in row}
    for place, row in layers.items():
        row["kind"] = place.kind
    for site in structure.sites:
        layers[site.place] |= {
            "map": list(site.shape),
            "through": list(site.through),
            "activation": site.activation,
            "same_as": _title(layers[site.same_as]) if site.same_as else None,
            **(site.window or {}),
        }
    return rows


def coverage_rows(layers: list[Row], stages: Mapping[str, Counts]) -> list[Row]:
    """A row for each layer and criterion, with a column for what each stage covers."""
    rows = []
    for index, layer in enumerate(layers):
        place = layer.get("place")
        if place not in stages["before"]:
            continue
        for criterion, (_, total) in stages["before"][place].items():
            row = {"layer": index, "name": layer["name"], "kind": layer["kind"]}
            covered = {stage: counts[place][criterion][0] for stage, counts in stages.items()}
            rows.append(row | {"criterion": criterion, "total": total} | covered)
    return rows


def _module_rows(model: Classifier, structure: Structure) -> list[Row]:
    """Those that stand for a convolution, a pool or a linear layer have its `place`."""
    places: dict[str, list[Place]] = {}
    for place in [*(site.place for site in structure.sites), *structure.unread]:
        places.setdefault(place.module, []).append(place)
    rows: list[Row] = []
    for name, module in model.network.named_modules():
        own, shapes = places.get(name, []), structure.outputs.get(name, [])
        # A module that is nothing but one layer shares its row with it.
        merged = len(own) == len(shapes) and not any(module.children())
        depth = len(name.split(".")) if name else 0
        row = {"name": name or "(model)", "type": type(module).__name__, "depth": depth}
        for call, shape in enumerate(shapes, 1):
            layer = {"place": own[call - 1]} if merged else {}
            rows.append(row | {"call": call, "output": shape and list(shape[1:])} | layer)
        if not shapes:
            rows.append(row | {"call": 0})
        for place in [] if merged else own:
            inner = {"name": f"{name}.{place.kind}".lstrip("."), "type": "function"}
            rows.append(inner | {"depth": depth + 1, "call": place.call, "place": place})
    return rows


def _title(row: Row) -> str:
    return row["name"] + (f" #{row['call']}" if row["call"] > 1 else "")
