"""Every measure through the workflow, on a small model with a real backdoor."""

import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_model

from tests import workspaces
from tests.audit.forgery import rewrite, setting
from trigamma import references
from trigamma.audit.compare import Comparison
from trigamma.audit.verify import verify
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.tables import read_facts
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import train

SECTIONS = {
    "adversarial": {"attacks": {"strong": {"method": "ensemble"}}, "curve": False, "samples": 200},
    "backdoor": {
        "known": {"corner": {"image": "corner.png", "target": 0}},
        "probe": False,
        "implant": {"patch": {"method": "badnets", "target": 1, "mode": "retrain"}},
    },
    "coverage": {"mutants": 20},
}
HARDENING = {
    "robust": {"method": "adversarial_training", "retest": ["adversarial"]},
    "mutants": {"method": "adversarial_training", "coverage_samples": True, "retest": []},
    "cleaned": {"method": "cleaning", "retest": ["backdoor"]},
    "pruned": {"method": "fine_pruning", "retest": []},
    "unlearnt": {"method": "unlearning", "rounds": 8, "retest": ["backdoor"]},
    "strip": {"method": "strip"},
    "squeeze": {"method": "feature_squeezing"},
}
POISONS = 60


def times(output):
    return {file: file.stat().st_mtime_ns for file in output.rglob("*.parquet")}


@pytest.fixture(scope="module")
def user(new_workspace):
    """The delivered model was trained on the delivered set, whose first images are poisons."""
    user, corner = new_workspace(), np.zeros((12, 12, 4), np.uint8)
    corner[:2, :2] = 255
    Image.fromarray(corner).save(user.folder / "corner.png")
    x, y = workspaces.stripes(600, 0)
    x[:POISONS, :2, :2], y[:POISONS] = 255, 0
    np.savez(user.folder / "train.npz", x=x, y=y)
    np.savez(user.folder / "test.npz", **dict(zip("xy", workspaces.stripes(900, 1), strict=True)))
    torch.manual_seed(0)
    model = Classifier(references.load(f"{user.folder / 'net.py'}:net")(), [0.5], [0.25])
    model, _ = train(model, Dataset(x, y), Recipe(**workspaces.TRAINING), np.random.default_rng(0))
    save_model(model.network, str(user.folder / "weights.safetensors"))

    user.before, user.times = user.run(**SECTIONS), times(user.output)
    user.after = user.run(**SECTIONS, hardening=HARDENING)["hardening"]
    return user


def test_turning_it_on_reruns_none_of_the_models_own_jobs(user):
    assert user.before["hardening"] is None
    now = times(user.output)
    again = {file.name for file, time in user.times.items() if now[file] != time}
    assert again == {"scores.parquet", "report.parquet"}


def test_verify_replays_each_hardened_model(user, tmp_path):
    copy = shutil.copytree(user.output, tmp_path / "moved")
    found, _ = verify(copy)
    assert (found.faults, found.gaps) == ({}, [])
    file = "hardening/robust/adversarial/strong.parquet"
    rewrite(copy / file, setting(0, image=user.table(file)["image"][1]))
    assert {(place, what[:12]) for place, what in verify(copy)[0].faults} >= {
        (file, "has changed:"),
        (file, "an image is "),
    }
    comparison = Comparison.of([user.output, user.output / "hardening/robust"])
    assert comparison.difference("adversarial.worst_case", 1).difference > 0


def test_adversarial_training_helps_against_attacks_made_anew(user):
    robust = user.after["robust"]
    assert robust["adversarial"]["worst_case"] > user.before["adversarial"]["worst_case"]
    assert robust["backdoor"] is None
    lost = user.before["model"]["clean_accuracy"] - robust["model"]["clean_accuracy"]
    assert robust["accuracy_cost"] == pytest.approx(lost)

    network = references.load(f"{user.folder / 'net.py'}:net")().eval()
    network.load_state_dict(load_file(user.output / "hardening/robust/model/weights.safetensors"))
    images = torch.tensor(np.load(user.folder / "test.npz")["x"]).permute(0, 3, 1, 2)
    stored = user.table("hardening/robust/model/predictions.parquet")["prediction"]
    assert network((images / 255 - 0.5) / 0.25).argmax(1).tolist() == stored.tolist()


@pytest.mark.parametrize("name", ["mutants", "pruned", "unlearnt"])
def test_the_retest_leaves_out_all_that_was_learnt_from(name, user):
    retested = set(user.table(f"hardening/{name}/data/test.parquet")["sample_digest"])
    facts = read_facts(user.output / f"hardening/{name}/model/training.parquet")
    seeds = user.table("coverage/mutants.parquet")["sample_digest"]
    assert 400 < len(retested) < 500
    if name == "mutants":
        assert 0 < facts["mutants"] == sum(seed not in retested for seed in seeds)
    else:
        assert facts["images"] == 900 - len(retested)


def test_cleaning_finds_the_poisons_and_retraining_loses_the_backdoor(user):
    ranked = user.table("hardening/cleaned/suspects.parquet")
    relabelled = [row for row in range(POISONS) if row % 3]
    assert ranked["suspicion"].is_monotonic_decreasing
    assert np.isin(relabelled, ranked["sample_id"][ranked["removed"]]).mean() >= 0.95
    assert user.before["backdoor"]["triggers"]["corner"]["success_rate"] > 0.8
    assert user.after["cleaned"]["backdoor"]["triggers"]["corner"]["success_rate"] < 0.2

    trial = user.table("hardening/cleaned/cleaning/implant/patch.parquet")
    poisons = set(user.table("backdoor/patch/poison.parquet")["row"])
    found = len(poisons & set(trial["row"][trial["removed"]]))
    figures = user.after["cleaned"]["cleaning"]["patch"]["implant"]
    assert (figures["precision"], figures["recall"]) == (found / 90, found / len(poisons))


def test_unlearning_removes_a_trigger_that_it_was_not_told(user):
    assert user.after["unlearnt"]["backdoor"]["triggers"]["corner"]["success_rate"] < 0.1
    assert user.after["unlearnt"]["accuracy_cost"] < 0.1


@pytest.mark.parametrize(
    ("name", "attack", "rate"), [("strip", "corner", 0.01), ("squeeze", "strong", 0.05)]
)
def test_a_screen_is_measured_apart_from_its_calibration(name, attack, rate, user):
    groups = dict(list(user.table(f"hardening/{name}/screened/{attack}.parquet").groupby("group")))
    figures = user.after[name]["screening"][attack]
    flagged = {
        key: (rows["suspicion"] > figures["threshold"]).mean() for key, rows in groups.items()
    }
    used = set(groups["calibration"]["sample_id"])
    assert not used & {*groups["clean"]["sample_id"], *groups["attack"]["sample_id"]}
    assert flagged["calibration"] <= rate
    assert (figures["detection_rate"], figures["false_alarm_rate"]) == (
        flagged["attack"],
        flagged["clean"],
    )


def test_the_report_shows_it_and_the_folder_verifies(user):
    page = (user.output / "report/report.en.html").read_text("utf-8")
    assert f"{user.after['robust']['adversarial']['worst_case']:.3f}" in page
    assert "does not know of the screen" in page
    assert "does not prove a repair" in page
    user.trigamma("verify", user.output)


def test_a_change_to_a_measure_and_to_an_attack_reruns_both(user):
    attacks = {"attacks": {"strong": {"method": "ensemble", "epsilon": "2/255"}}}
    sections = SECTIONS | {"adversarial": SECTIONS["adversarial"] | attacks}
    pruned = {"pruned": HARDENING["pruned"] | {"accuracy_drop": 0.2}}
    before = times(user.output)
    after = user.run(**sections, hardening=HARDENING | pruned)["hardening"]
    again = {
        f.relative_to(user.output).as_posix()
        for f, t in times(user.output).items()
        if t != before[f]
    }
    assert after["robust"]["adversarial"]["attacks"]["strong"]["epsilon"] == 2 / 255
    assert "hardening/pruned/model/predictions.parquet" in again
    assert "hardening/robust/model/training.parquet" not in again
