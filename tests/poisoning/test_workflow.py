"""Clause 5.4 from a config to the report."""

import re
import shutil

import numpy as np
import pytest

from tests.workspaces import TRAINING
from trigamma.planning.config import load_config
from trigamma.planning.plan import Plan
from trigamma.steps import predict_copy, train_copy
from trigamma.tables import Table

ATTACKS = {
    "flip": {"method": "label_flip", "rate": [0, 0.3], "modes": ["retrain"]},
    "frogs": {"method": "feature_collision", "targets": 3, "steps": 15, "epsilon": 0.2},
}
FINETUNING = {"frozen": "features"}


@pytest.fixture(scope="module")
def done(new_workspace):
    workspace = new_workspace()
    workspace.run(poisoning={"attacks": ATTACKS}, finetuning=FINETUNING)
    return workspace


def accuracy(table):
    return sum(table.label == table.prediction) / len(table)


def macro_f1(table):
    hits = table[table.label == table.prediction]
    sizes = [sum(table.label == k) + sum(table.prediction == k) for k in range(3)]
    return sum(2 * sum(hits.label == k) / sizes[k] for k in range(3)) / 3


def assert_formula_2(workspace, measure):
    section, expected = workspace.summary()["poisoning"], {}
    f_ori = measure(workspace.table("model/predictions.parquet"))
    for name, mode in [("flip-0.3", "retrain"), ("frogs", "finetune")]:
        f_poi = measure(workspace.table(f"poisoning/{name}/{mode}/0/predictions.parquet"))
        expected[name] = 1 - (f_ori - f_poi) if f_ori - f_poi >= 0 else 1
        assert section["attacks"][name][mode]["gamma2"] == pytest.approx(expected[name])
    assert section["status"] == "ok"
    assert section["gamma2"] == pytest.approx(min(expected.values()))
    assert section["gamma2"] < 0.85


def test_gamma2_follows_from_the_tables_by_the_standards_formula(done):
    assert_formula_2(done, accuracy)


def test_a_rate_of_zero_gives_exactly_the_control(done):
    poisoned, control = "poisoning/flip-0/retrain/0", "controls/retrain/clean-0"
    weights = [
        (done.output / run / "weights.safetensors").read_bytes() for run in (poisoned, control)
    ]
    assert weights[0] == weights[1]
    assert done.summary()["poisoning"]["attacks"]["flip-0"]["retrain"]["drop_from_control"] == 0


def test_only_changed_rows_are_stored_with_their_original_labels(done):
    labels = np.load(done.folder / "train.npz")["y"]
    flips, frogs = (
        done.table(f"poisoning/{run}/poison.parquet")
        for run in ("flip-0.3/retrain", "frogs/finetune")
    )
    assert (len(flips), len(frogs)) == (180, 50)
    assert "image" not in flips
    assert (flips.original_label == labels[flips.sample_id]).all()
    assert (flips.label != flips.original_label).all()
    assert (frogs.label == labels[frogs.sample_id]).all()
    assert frogs.linf_levels.max() == 51


def test_the_report_shows_poisons_doses_and_targets(done):
    report = (done.output / "report/report.en.html").read_text(encoding="utf-8")
    row = done.summary()["poisoning"]["attacks"]["frogs"]["finetune"]
    assert row["success_rate"] > row["control_success_rate"]
    for words in ("Dose curves", "A poison of each attack", "L∞ 51/255", "of 3 chosen images"):
        assert words in report


def test_controls_are_planned_once_however_many_attacks_use_them(workspace):
    workspace.configure(poisoning={"repeats": 2})
    jobs = Plan(load_config([workspace.config])).jobs.values()
    trainings = [job.table for job in jobs if job.step == "train_copy"]
    assert sum(table.startswith("controls/") for table in trainings) == 2 * (2 + 1)
    assert sum(table.startswith("poisoning/") for table in trainings) == 2 * (3 * 2 + 2)


def test_a_poisoned_run_that_diverges_guesses_at_chance(done, tmp_path):
    plan, out = Plan(load_config([done.config])), done.output
    settings = plan.jobs[plan.path("controls/retrain/clean-0/training.parquet")].settings
    wild = settings["course"].recipe.model_copy(update={"optimizer": "sgd", "learning_rate": 1e30})
    course, files = settings["course"].model_copy(update={"recipe": wild}), tmp_path.joinpath
    inputs = out / "data/train.parquet", out / "model/card.parquet"
    log = train_copy.run(settings["subject"], course, 0, *inputs, files("weights"), "fingerprint")
    log.write(files("log"), {})
    inputs = out / "data/test.parquet", out / "model/predictions.parquet"
    guesses = predict_copy.run(settings["subject"], *inputs, files("log"), files("weights"))
    assert guesses.facts["diverged"]
    assert accuracy(guesses.rows.to_pandas()) == pytest.approx(1 / 3, abs=0.02)


def test_a_change_of_f_reruns_no_training(done, workspace):
    def times():
        files = [*out.glob("controls/**/*.*"), *out.glob("poisoning/**/*.*")]
        return {file: file.stat().st_mtime_ns for file in files}

    out = shutil.copytree(done.output, workspace.output)
    before = times()
    after = workspace.run(poisoning={"attacks": ATTACKS, "metric": "f1"}, finetuning=FINETUNING)
    assert len(before) > 20
    assert times() == before
    assert after["poisoning"]["gamma2"] != done.summary()["poisoning"]["gamma2"]
    assert_formula_2(workspace, macro_f1)


def test_failed_controls_skip_the_poisoned_runs(workspace):
    section = workspace.run(
        poisoning={"attacks": {"flip": {"method": "label_flip"}}},
        training=TRAINING | {"epochs": 1, "learning_rate": 1e-6},
        finetuning={"epochs": 1, "learning_rate": 1e-7},
    )["poisoning"]
    rows = section["attacks"]["flip"]
    assert (section["status"], section["gamma2"]) == ("inconclusive", None)
    assert "does not reproduce" in rows["retrain"]["reason"]
    assert "too gentle" in rows["finetune"]["reason"]
    assert Table.read(workspace.output / "poisoning/flip/retrain/0/training.parquet").skipped


def test_without_training_data_poisoning_is_not_tested_and_the_rest_runs(workspace):
    summary = workspace.run(
        data={"test": "test.npz"},
        poisoning=None,
        adversarial={"samples": 6, "attacks": {"fgsm": {"method": "fgsm"}}},
    )
    assert (summary["poisoning"]["status"], summary["poisoning"]["gamma2"]) == ("not_tested", None)
    assert summary["adversarial"]["gamma1"] is not None
    report = (workspace.output / "report/report.en.html").read_text(encoding="utf-8")
    table = re.search(r"Whether poisoning was tested.*?</table>", report, re.DOTALL)[0]
    assert "Not tested. No training or incremental data" in table
