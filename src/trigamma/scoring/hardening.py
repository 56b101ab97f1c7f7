"""What a hardening measure bought, and what it cost."""

import numpy as np
from numpy.typing import NDArray

from trigamma.phrases import Phrase
from trigamma.scoring.adversarial import AdversarialScore
from trigamma.scoring.backdoor import BackdoorScore
from trigamma.scoring.coverage import CoverageScore
from trigamma.scoring.intervals import bootstrap, rate
from trigamma.scoring.model import ModelScore
from trigamma.scoring.outcome import Interval, Outcome, because
from trigamma.scoring.poisoning import PoisoningScore
from trigamma.tables import Table

DETECTORS = ("label_consistency", "spectral_signatures", "activation_clustering")
NO_POISON = Phrase("The set holds no poison.", "该数据集不含中毒样本。")


class Detection(Outcome):
    """Of one poisoned set, with the stated share of it removed."""

    precision: float | None = None
    precision_interval: Interval | None = None
    recall: float | None = None
    recall_interval: Interval | None = None
    clean_removed: float | None = None
    clean_removed_interval: Interval | None = None
    detectors: dict[str, "Detection"] = {}
    """Each by itself, removing as many."""


class Screening(Outcome):
    """Of one attack's successful images, by an attacker who does not know of the screen."""

    images: int = 0
    threshold: float | None = None
    detection_rate: float | None = None
    detection_rate_interval: Interval | None = None
    false_alarm_rate: float | None = None
    false_alarm_rate_interval: Interval | None = None


class HardeningScore(Outcome):
    """`hardening.NAME` in the summary. A screen gives no model, and has only `screening`."""

    method: str
    model: ModelScore | None = None
    adversarial: AdversarialScore | None = None
    poisoning: PoisoningScore | None = None
    backdoor: BackdoorScore | None = None
    coverage: CoverageScore | None = None
    accuracy_before: float | None = None
    """The delivered model's, on the images of the retest."""
    accuracy_cost: float | None = None
    accuracy_cost_interval: Interval | None = None
    removed: int | None = None
    cleaning: dict[str, dict[str, Detection]] = {}
    """By attack, and then by mode or `implant`."""
    screening: dict[str, Screening] = {}


def accuracy_cost(before: NDArray[np.bool_], after: NDArray[np.bool_]) -> dict[str, object]:
    """From whether each model is right on the same images."""
    lost = before.astype(float) - after
    return {
        "accuracy_before": float(before.mean()),
        "accuracy_cost": float(lost.mean()),
        "accuracy_cost_interval": bootstrap(lambda rows: float(lost[rows].mean()), len(lost)),
    }


def score_cleaning(ranked: Table) -> Detection:
    """From a ranking whose poisons are known."""
    if reason := ranked.skipped or (None if ranked["poisoned"].any() else NO_POISON):
        return Detection(**because("not_tested", reason))
    poisoned, count = ranked["poisoned"], ranked["removed"].sum()
    # The table is in the combined order, which must not break a single detector's ties.
    chance = np.random.default_rng(0).random(len(ranked))[ranked["row"]]

    def detection(removed: NDArray[np.bool_]) -> Detection:
        return Detection(
            **rate("precision", poisoned[removed]),
            **rate("recall", removed[poisoned]),
            **rate("clean_removed", removed[~poisoned]),
        )

    alone = {k: detection(np.lexsort((chance, -ranked[k])).argsort() < count) for k in DETECTORS}
    return detection(ranked["removed"]).model_copy(update={"detectors": alone})


def score_screen(verdicts: Table, false_alarms: float) -> Screening:
    """The threshold comes from the calibration images alone."""
    if verdicts.skipped:
        return Screening(**because("not_tested", verdicts.skipped))
    calibration, clean, attack = (
        verdicts["suspicion"][verdicts["group"] == g] for g in ("calibration", "clean", "attack")
    )
    threshold = float(np.quantile(calibration, 1 - false_alarms, method="higher"))
    return Screening(
        images=len(attack),
        threshold=threshold,
        **rate("detection_rate", attack > threshold),
        **rate("false_alarm_rate", clean > threshold),
    )
