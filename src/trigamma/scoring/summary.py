"""summary.json, and the same figures as the rows of scores.parquet."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pydantic import BaseModel

from trigamma.scoring.adversarial import AdversarialScore
from trigamma.scoring.backdoor import BackdoorScore
from trigamma.scoring.coverage import CoverageScore
from trigamma.scoring.hardening import HardeningScore
from trigamma.scoring.model import ModelScore
from trigamma.scoring.poisoning import PoisoningScore
from trigamma.tables import FORMAT

SCHEMA = pa.schema(
    {
        "path": pa.list_(pa.string()),
        "figure": pa.string(),
        "value": pa.float64(),
        "low": pa.float64(),
        "high": pa.float64(),
        "status": pa.string(),
        "reason": pa.string(),
    }
)


class Summary(BaseModel):
    """Every figure of a run. A section that is turned off is None."""

    format: int = FORMAT
    model: ModelScore
    adversarial: AdversarialScore | None = None
    poisoning: PoisoningScore | None = None
    backdoor: BackdoorScore | None = None
    coverage: CoverageScore | None = None
    hardening: dict[str, HardeningScore] | None = None

    def to_rows(self) -> pa.Table:
        """A row for each single number, measured or not."""
        sections = self.model_dump(mode="json", exclude={"format"})
        rows = [row for name, part in sections.items() if part for row in _rows([name], part, part)]
        return pa.Table.from_pylist(rows, SCHEMA)


def _rows(path: list[str], node: dict[str, Any], owner: dict[str, Any]) -> Iterator[dict[str, Any]]:
    owner = node if isinstance(node.get("status"), str) else owner
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _rows([*path, key], value, owner)
        elif isinstance(value, int | float) or f"{key}_interval" in node:
            low, high = node.get(f"{key}_interval") or (None, None)
            number = None if value is None else float(value)
            figures = {"path": path, "figure": key, "value": number, "low": low, "high": high}
            yield figures | {"status": owner["status"], "reason": owner["reason"]}
