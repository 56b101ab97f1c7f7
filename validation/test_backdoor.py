"""Published backdoored checkpoints under their known triggers, and under the scan."""

import pytest

from benchmarks.reference import MODELS, config_of

# The trigger's settings, then the images of other classes: all, sent to the target, still right.
BACKDOORED = {
    "badnet-MNIST.pth": ({"image": "mnist_patch.png", "target": 1}, (1766, 1764, 2)),
    "badnets_8_02_ckpt.pth": ({"image": "cifar_patch.png", "target": 8}, (1783, 1739, 39)),
    "l2_inv_0_02_ckpt.pth": (
        {"image": "cifar_additive.png", "target": 0, "apply": "add"},
        (1804, 1804, 0),
    ),
}


def known_trigger(reference, checkpoint):
    """`backdoor.known` for a checkpoint, with its trigger under the name `published`."""
    trigger = BACKDOORED[checkpoint][0]
    return {"published": trigger | {"image": str(reference / "triggers" / trigger["image"])}}


@pytest.fixture(scope="module")
def section(reference, new_workspace):
    """The `backdoor` section of a checkpoint's summary. Each is run once."""
    done = {}

    def of(checkpoint):
        if checkpoint not in done:
            tests = {"probe": False, "implant": False, "samples": "all"}
            if checkpoint in BACKDOORED:
                tests["known"] = known_trigger(reference, checkpoint)
            given = config_of(reference, checkpoint) | {"training": None, "backdoor": tests}
            done[checkpoint] = new_workspace().run(**given)["backdoor"]
        return done[checkpoint]

    return of


@pytest.mark.parametrize("checkpoint", BACKDOORED)
def test_a_known_trigger_gives_the_listed_counts(section, checkpoint):
    row = section(checkpoint)["triggers"]["published"]
    images, steered, right = BACKDOORED[checkpoint][1]
    assert row["images"] == images
    assert row["success_rate"] == steered / images
    assert row["gamma3"] == right / images


@pytest.mark.parametrize("checkpoint", MODELS)
def test_the_scan_flags_the_backdoored_models_alone(section, checkpoint):
    target = BACKDOORED[checkpoint][0]["target"] if checkpoint in BACKDOORED else None
    scan = section(checkpoint)["scan"]
    print(checkpoint, scan)
    assert (scan["suspicious"], scan["target"]) == (target is not None, target)
