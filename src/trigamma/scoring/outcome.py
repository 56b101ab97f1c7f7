"""What every section and row of the summary says about itself."""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from trigamma.phrases import Phrase, join

Status = Literal["ok", "partial", "inconclusive", "not_tested"]
Interval = tuple[float, float]
"""95% bounds. The interval of the field `x` is the field `x_interval`."""


class Outcome(BaseModel):
    """A figure that was not measured is None, never a default."""

    model_config = ConfigDict(defer_build=True)

    status: Status = "ok"
    reason: str | None = None
    reason_zh: str | None = None

    @property
    def valid(self) -> bool:
        """Whether its figures say something of robustness."""
        return self.status in ("ok", "partial")

    @property
    def why(self) -> Phrase | None:
        """The reason in both languages."""
        return Phrase(self.reason, self.reason_zh or self.reason) if self.reason else None


def because(status: Status, reason: Phrase | None) -> dict[str, Any]:
    """The fields of an outcome that has a reason. With none, it is `ok`."""
    return {"status": status, "reason": reason.en, "reason_zh": reason.zh} if reason else {}


def reasons(rows: Collection[Outcome]) -> Phrase | None:
    """Why some rows are not `ok`, each reason once."""
    found = dict.fromkeys(row.why for row in rows if row.status != "ok" and row.why)
    return join(list(found)) if found else None


def without_result(rows: Collection[Outcome], otherwise: Phrase) -> dict[str, Any]:
    """The fields of a section that has no valid row."""
    tried = any(row.status == "inconclusive" for row in rows)
    return because("inconclusive" if tried else "not_tested", reasons(rows) or otherwise)
