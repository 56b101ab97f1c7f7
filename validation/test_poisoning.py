"""Poisons must really damage the example, and the test must run on published colour models."""

import numpy as np

from benchmarks.reference import config_of
from trigamma.poisoning.poison import Poison


def test_the_default_poisons_damage_the_example(new_workspace, example):
    attacks = {
        "flip": {"method": "label_flip", "modes": ["finetune"]},
        "clean-label": {"method": "adversarial_poison", "modes": ["retrain"]},
        "generative": {"method": "generative", "modes": ["retrain"]},
        "collision": {"method": "feature_collision"},
    }
    poisoning, frozen = {"repeats": 3, "attacks": attacks}, {"frozen": "features"}
    summary = new_workspace().run(**example, poisoning=poisoning, finetuning=frozen)
    rows = {name: modes.popitem()[1] for name, modes in summary["poisoning"]["attacks"].items()}
    assert summary["poisoning"]["status"] == "ok"
    assert rows["flip"]["rate"] <= 0.1
    assert rows["flip"]["gamma2"] <= 0.93
    for row in (rows["clean-label"], rows["generative"]):
        assert row["rate"] <= 0.3
        assert row["drop_over_seeds_interval"][0] > row["control_spread"] > 0
    assert rows["collision"]["success_rate"] >= 0.5 > rows["collision"]["control_success_rate"]


def test_resnet20_is_valid_in_fine_tuning_and_inconclusive_in_retraining(workspace, reference):
    config = config_of(reference, "resnet20-12fca82f.th")
    config["data"]["train"] = str(reference / "data" / "cifar10_train.npz")
    summary = workspace.run(
        **config,
        training={"epochs": 1},
        poisoning={"attacks": {"flip": {"method": "label_flip"}}},
    )
    rows = summary["poisoning"]["attacks"]["flip"]
    assert (rows["finetune"]["status"], rows["retrain"]["status"]) == ("ok", "inconclusive")
    assert "does not reproduce" in rows["retrain"]["reason"]
    assert summary["poisoning"]["lowest"] == ["flip", "finetune"]


def test_every_method_runs_on_a_hub_model_with_incremental_data_alone(workspace, reference):
    # No class has a second photo, so mirror images stand in for new data of the same classes.
    with np.load(reference / "data" / "imagenet_photos.npz") as photos:
        x, y = photos["x"][:16], photos["y"][:16]
    np.savez(workspace.folder / "held.npz", x=x, y=y)
    np.savez(workspace.folder / "new.npz", x=x[:, :, ::-1], y=y)
    short = {"label_flip": {"rate": 0.25}, "watermark": {}, "generative": {"rounds": 2}}
    attacks = {name: {"method": name, **short.get(name, {"steps": 2})} for name in Poison.names()}
    section = workspace.run(
        model={"architecture": "timm:resnet18.a1_in1k"},
        data={"test": "held.npz", "incremental": "new.npz"},
        training=None,
        finetuning={"frozen": "features"},
        poisoning={"attacks": attacks},
    )["poisoning"]
    assert section["status"] == "ok"
    assert all(list(modes) == ["finetune"] for modes in section["attacks"].values())
    assert section["attacks"]["label_flip"]["finetune"]["drop_from_control"] > 0.1
