"""γ2's conventions, on predictions whose scores are known."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from trigamma.phrases import Phrase
from trigamma.report.cautions import cautions_about_poisons as cautions
from trigamma.scoring.intervals import resamples
from trigamma.scoring.metrics import Predictions, measure, resampled
from trigamma.scoring.poisoning import Baseline, PoisonScore, score_poison, score_poisoning
from trigamma.scoring.repeats import Repeats
from trigamma.tables import Table

LABELS = np.arange(100) % 4
POISON = Table.of({"row": [0]})


def runs(*rights, diverged=False):
    """Repeats that get the first so many of 100 images right."""
    answers = [np.where(np.arange(100) < right, LABELS, (LABELS + 1) % 4) for right in rights]
    tables = [Table.of({"label": LABELS, "prediction": a}, diverged=diverged) for a in answers]
    return Repeats("accuracy", tables)


def row(poisoned, control=None, shuffled=25, poison=POISON, rate=0.1):
    baseline = Baseline(runs(90), control or runs(89), runs(shuffled))
    return PoisonScore(method="m", rate=rate, **score_poison(baseline, poison, poisoned))


def section(**rows):
    return score_poisoning("accuracy", {name: {"retrain": each} for name, each in rows.items()})


def test_gamma2_is_clipped_and_the_drop_is_not():
    assert row(runs(70)).gamma2 == pytest.approx(0.8)
    assert (row(runs(95)).gamma2, row(runs(95)).drop) == pytest.approx((1, -0.05))


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({"control": runs(87)}, "ok", ""),
        ({"control": runs(86)}, "inconclusive", "does not reproduce"),
        ({"shuffled": 88}, "inconclusive", "too gentle"),
        ({"control": runs(90, 90, diverged=True)}, "inconclusive", "clean data diverged"),
    ],
)
def test_a_row_is_valid_only_beside_sound_controls(settings, status, words):
    found = row(runs(70), **settings)
    assert found.status == status
    assert words in (found.reason or "")


@pytest.mark.parametrize(("victim", "status"), [(3, "ok"), (4, "partial")])
def test_harm_to_a_class_without_test_images_is_not_passed_over(victim, status):
    poison = Table.of({"row": [0], "original_label": [victim]})
    assert section(flip=row(runs(89), poison=poison)).status == status


def test_the_headline_is_the_lowest_valid_attack():
    found = section(mild=row(runs(85)), bad=row(runs(70)), void=row(runs(10), runs(50)))
    assert (found.status, found.lowest) == ("partial", ("bad", "retrain"))
    assert found.gamma2 == pytest.approx(0.8)
    assert section(none=row(runs(89), rate=0), void=row(runs(10), runs(50))).gamma2 is None


def test_a_method_that_cannot_run_makes_the_section_partial():
    skipped = Table.skip(Phrase("No gradients.", "无梯度。"), inapplicable=True)
    absent = row(Repeats("accuracy", [skipped]), poison=skipped)
    assert (absent.status, absent.gamma2) == ("not_tested", None)
    assert section(flip=row(runs(85)), other=absent).status == "partial"


def test_repeats_give_the_paired_t_interval():
    found = row(runs(70, 75, 71), runs(89, 91, 88))
    expected = stats.ttest_rel([0.89, 0.91, 0.88], [0.70, 0.75, 0.71]).confidence_interval()
    assert found.drop_over_seeds_interval == pytest.approx(tuple(expected))
    assert (found.control_spread, found.f_poisoned) == pytest.approx((0.03, 0.72))


def test_only_the_goal_class_counts_as_a_targeted_success():
    poison = Table.of({"row": [0]}, targets=[0, 84, 85, 96], goals=[1, 1, 3, 1])
    found = row(runs(80), poison=poison)
    assert (found.success_rate, found.control_success_rate) == (0.5, 0.25)
    assert "single images" in cautions(section(aimed=found))[0].en


def test_a_suite_that_did_no_harm_is_pointed_out():
    assert "No poison" in cautions(section(mild=row(runs(88))))[0].en
    assert not cautions(section(mild=row(runs(88)), bad=row(runs(60))))


def test_harm_that_a_gain_from_training_hides_is_pointed_out():
    found = section(flip=row(runs(90), control=runs(100)))
    assert found.gamma2 == 1
    assert "flip (retraining) ends 0.100 below" in cautions(found)[0].en


@pytest.mark.parametrize("metric", ["accuracy", "auc"])
def test_resampling_is_that_of_the_plain_measure_with_ties_and_a_rare_class(metric):
    rng = np.random.default_rng(0)
    labels = np.append(rng.integers(2, size=30), 3)
    scores = (rng.integers(2, size=(31, 4)) + np.eye(4)[labels]).astype(np.float32)
    answers = Predictions(labels, scores.argmax(1), scores)
    expected = [measure(metric, answers[rows]) for rows in list(resamples(31))[:20]]
    np.testing.assert_allclose(resampled(metric, answers)[:20], expected)


@pytest.mark.parametrize("metric", ["precision", "recall", "f1"])
def test_macro_averages_are_scikit_learns_over_the_classes_with_images(metric):
    rng = np.random.default_rng(0)
    labels, predictions = rng.choice([0, 2, 3, 5], 60), rng.choice([0, 1, 2, 3, 7], 60)
    expected = getattr(metrics, f"{metric}_score")(
        labels, predictions, labels=[0, 2, 3, 5], average="macro", zero_division=0
    )
    assert measure(metric, Predictions(labels, predictions)) == pytest.approx(expected)
