"""How far pairs crafted on the model under test carry over to another."""

from trigamma.data.dataset import same_labels
from trigamma.scoring.intervals import rate
from trigamma.scoring.outcome import Interval, Outcome
from trigamma.tables import Table


class TransferScore(Outcome):
    """`adversarial.transfer.MODEL.ATTACK`, over the seeds that the other model gets right too."""

    attempts: int
    success_rate: float | None = None
    success_rate_interval: Interval | None = None


def score_transfer(verdicts: Table) -> dict[str, TransferScore]:
    """By attack."""
    if verdicts.skipped:
        return {}
    right = same_labels(verdicts["clean_prediction"], verdicts["label"])
    fooled = ~same_labels(verdicts["prediction"], verdicts["label"])
    attacks = verdicts["attack"]
    rows = {name: fooled[right & (attacks == name)] for name in dict.fromkeys(attacks)}
    return {n: TransferScore(attempts=len(h), **rate("success_rate", h)) for n, h in rows.items()}
