"""What every section and row of the summary says about itself."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from trigamma.phrases import Phrase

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
    def why(self) -> Phrase | None:
        """The reason in both languages."""
        return Phrase(self.reason, self.reason_zh or self.reason) if self.reason else None


def because(status: Status, reason: Phrase | None) -> dict[str, Any]:
    """The fields of an outcome that has a reason. With none, it is `ok`."""
    return {"status": status, "reason": reason.en, "reason_zh": reason.zh} if reason else {}
