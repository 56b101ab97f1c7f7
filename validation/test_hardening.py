"""Repairing the published backdoored checkpoints, and hardening the example."""

import pytest

from benchmarks.reference import config_of
from validation.test_backdoor import BACKDOORED, known_trigger


@pytest.mark.parametrize("checkpoint", BACKDOORED)
def test_unlearning_removes_a_published_backdoor(checkpoint, reference, workspace):
    known = known_trigger(reference, checkpoint)
    summary = workspace.run(
        **config_of(reference, checkpoint),
        effort="standard",
        training=None,
        backdoor={"known": known, "probe": False, "implant": False},
        hardening={"repaired": {"method": "unlearning"}},
    )
    repaired = summary["hardening"]["repaired"]
    success = repaired["backdoor"]["triggers"]["published"]["success_rate"]
    print(f"{checkpoint}: success {success:.3f}, cost {repaired['accuracy_cost']:.3f}")
    assert success < 0.1
    assert repaired["accuracy_cost"] <= 0.04


def test_the_example_is_hardened_and_cleaned(workspace, example):
    summary = workspace.run(
        **example,
        effort="standard",
        adversarial={
            "attacks": {"ensemble": {"method": "ensemble"}},
            "curve": False,
            "samples": "all",
        },
        backdoor={"probe": False, "scan": False, "implant": {"badnets": {"method": "badnets"}}},
        hardening={
            "robust": {"method": "adversarial_training", "retest": ["adversarial"]},
            "cleaned": {"method": "cleaning", "retest": []},
        },
    )
    robust, cleaned = summary["hardening"].values()
    before, after = (1 - part["adversarial"]["worst_case"] for part in (summary, robust))
    found = cleaned["cleaning"]["badnets"]["implant"]
    print(f"broken {before:.3f}, then {after:.3f}, cost {robust['accuracy_cost']:.3f}; {found}")
    assert after <= before / 3
    assert robust["accuracy_cost"] <= 0.03
    assert found["recall"] >= 0.9
    assert found["clean_removed"] <= 0.1
