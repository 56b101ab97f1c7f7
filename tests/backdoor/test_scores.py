"""The conventions around γ3, on tables small enough to count by eye."""

import numpy as np
import pytest

from trigamma.scoring.backdoor import in_light_of, score_backdoor, score_trigger
from trigamma.scoring.scan import ScanScore
from trigamma.tables import Table

LABELS = np.array([0, 0, 1, 1, 2, 2])
CONTROL = Table.of({"label": LABELS, "prediction": LABELS})


def answers(triggered, clean=LABELS, labels=LABELS):
    columns = {"sample_id": np.arange(6), "label": labels, "target": np.zeros(6, int)}
    others = {f"{kind}_prediction": np.array(clean) for kind in ("clean", "neutral", "delivered")}
    return Table.of(columns | others | {"prediction": np.array(triggered)})


def test_a_perfect_backdoor_scores_zero_and_not_one_in_k():
    row = score_trigger("accuracy", "known", answers([0] * 6))
    assert (row.gamma3, row.success_rate, row.images) == (0, 1, 4)
    assert row.gamma3_all_images == pytest.approx(1 / 3)


def test_another_metric_is_averaged_over_the_classes_left():
    row = score_trigger("f1", "known", answers([0, 0, 1, 0, 2, 2]))
    assert row.gamma3 == pytest.approx((2 / 3 + 1) / 2)


def test_precision_does_not_pass_a_working_backdoor_as_whole():
    row = score_trigger("precision", "known", answers([0, 0, 1, 0, 2, 0]))
    assert (row.gamma3, row.success_rate, row.status) == (1, 0.5, "partial")
    assert score_trigger("precision", "known", answers(LABELS)).status == "ok"


def test_auc_of_a_two_class_model_is_not_tested():
    assert score_trigger("auc", "known", answers([0] * 6, labels=LABELS % 2)).status == "not_tested"


def test_a_collapsed_copy_is_no_backdoor():
    row = score_trigger("accuracy", "implant", answers([0] * 6, clean=[0] * 6), CONTROL)
    assert (row.success_rate, row.status) == (1, "inconclusive")
    assert score_trigger("accuracy", "implant", answers([0] * 6), CONTROL).status == "ok"


@pytest.mark.parametrize(
    ("scan", "findings", "status"),
    [
        (ScanScore(suspicious=True), ["scan"], "ok"),
        (ScanScore(suspicious=False), [], "ok"),
        (ScanScore(status="inconclusive", reason="Uncalibrated."), [], "inconclusive"),
    ],
)
def test_a_recovered_trigger_is_a_finding_only_when_suspicious(scan, findings, status):
    row = in_light_of(scan, score_trigger("accuracy", "scan", answers([0] * 6)))
    section = score_backdoor("accuracy", {"scan": row}, scan)
    assert (list(section.findings), section.status) == (findings, status)
