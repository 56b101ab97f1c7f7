"""The default suite through the workflow, checked without the package's own scoring."""

import io
import math

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from tests import workspaces

FAMILIES = {"noise", "interference", "gradient", "generative", "optimization", "boundary"}


@pytest.fixture(scope="module")
def user(new_workspace):
    user = new_workspace()
    other = workspaces.BASE["model"] | {"std": 0.3}
    user.run(
        adversarial={"samples": 30, "transfer": {"itself": workspaces.BASE["model"], "b": other}}
    )
    return user


@pytest.fixture(scope="module")
def section(user):
    return user.summary()["adversarial"]


@pytest.fixture(scope="module")
def plain(user):
    """The model as its owner would run it."""
    scope = {}
    exec(workspaces.NETWORK, scope)
    network = scope["net"]().eval()
    network.load_state_dict(load_file(user.folder / "weights.safetensors"))
    return lambda x: network((torch.tensor(x)[:, None] / 255 - 0.5) / 0.25).argmax(1).tolist()


def decoded(table):
    return np.stack([Image.open(io.BytesIO(cell["bytes"])) for cell in table["image"]])


def test_gamma1_is_the_standards_weighted_sum(user, section):
    attacks = section["attacks"]
    assert {row["family"] for row in attacks.values()} == FAMILIES
    assert {"lrp", "ensemble"} <= attacks.keys()
    assert sum(row["weight"] for row in attacks.values()) == pytest.approx(1)
    assert sum(row["weight"] for row in attacks.values() if row["tier"] == 1) <= 0.1 + 1e-9

    clean = user.table("model/predictions.parquet").set_index("sample_id")["prediction"]
    gamma1, tried, broken = 0, set(), set()
    for name, row in attacks.items():
        pairs = user.table(f"adversarial/{name}.parquet")
        same = pairs["prediction"].to_numpy() == clean[pairs["sample_id"]].to_numpy()
        assert (row["attempts"], row["resisted"]) == (len(pairs), same.sum())
        gamma1 += row["weight"] * same.sum() / len(pairs)
        tried |= set(pairs["sample_id"])
        broken |= set(pairs["sample_id"][~same])
    assert section["status"] == "ok"
    assert section["gamma1"] == pytest.approx(gamma1)
    assert section["worst_case"] == pytest.approx(1 - len(broken) / len(tried))
    assert 0 < section["worst_case"] < section["gamma1"] < 1
    assert section["class_seeds"] == [10, 10, 10]


def test_stored_images_are_within_budget_and_replay(user, section, plain):
    originals = np.load(user.folder / "test.npz")["x"][..., 0]
    for name, row in section["attacks"].items():
        pairs = user.table(f"adversarial/{name}.parquet")
        images, seeds = decoded(pairs), originals[pairs["sample_id"]]
        change = (images.astype(float) - seeds).reshape(len(images), -1) / 255
        order = {"linf": math.inf, "l2": 2, "l0": 0}[row["norm"]]
        distance = np.linalg.norm(change, order, axis=1) / (1 if order else change.shape[1])
        assert images.dtype == np.uint8
        assert distance.max() <= row["epsilon"] + 1e-9
        assert np.allclose(distance, pairs[row["norm"]])
        assert plain(images) == pairs["prediction"].tolist()
        assert plain(seeds) == pairs["label"].tolist()


def test_the_curve_falls_and_never_flatters_an_attack(user, section, plain):
    curve = section["curve"]
    assert curve["resistance"] == sorted(curve["resistance"], reverse=True)
    assert curve["resistance"][0] > curve["resistance"][-1]
    at_the_default = curve["resistance"][curve["epsilons"].index(8 / 255)]
    assert at_the_default <= section["attacks"]["ensemble"]["resistance"]

    breaks = user.table("adversarial/curve/breaks.parquet")
    broken = breaks[np.isfinite(breaks["epsilon"])]
    originals = np.load(user.folder / "test.npz")["x"][broken["sample_id"], ..., 0]
    distance = np.abs(decoded(broken).astype(int) - originals).max((1, 2))
    assert (distance <= np.round(255 * broken["epsilon"])).all()
    assert (plain(decoded(broken)) != broken["label"]).all()


def test_pairs_transfer_wholly_to_the_same_model(section):
    for name, row in section["attacks"].items():
        rate = section["transfer"]["itself"][name]["success_rate"]
        assert rate == pytest.approx(1 - row["resistance"])
    other, itself = (section["transfer"][key]["ddn"]["success_rate"] for key in ("b", "itself"))
    assert other < itself


def test_an_ordinary_model_passes_the_checks(section):
    assert [check["passed"] for check in section["checks"].values()] == [True] * 4


def test_shards_and_cores_change_no_image(workspace):
    x, y = workspaces.stripes(2400, 5)
    np.savez(workspace.folder / "test.npz", x=x, y=y)
    attacks = {"samples": "all", "curve": False, "attacks": {"a": {"method": "pgd", "steps": 3}}}
    workspace.configure(adversarial=attacks).snakemake(cores=1)
    whole = workspace.table("adversarial/a.parquet")
    workspace.run(adversarial=attacks | {"shards": 4})
    assert workspace.table("adversarial/a.parquet").equals(whole)
    sizes = [len(workspace.table(f"adversarial/shards/a/{i}.parquet")) for i in range(4)]
    assert sum(sizes) == len(whole) > max(sizes)


ROUNDING = """
def rounding():
    model = net()
    model.register_forward_pre_hook(lambda _, x: (x[0] * 64).round() / 64)
    return model


def opaque():
    model = net()
    model.register_forward_hook(lambda _, x, scores: scores.detach().clone()[:, :3] * 1)
    model[-1].register_forward_pre_hook(lambda _, x: x[0].detach())
    return model
"""
THREE = {name: {"method": name} for name in ("pgd", "square", "ensemble")}


def run_changed(workspace, name):
    (workspace.folder / "net.py").write_text(workspaces.NETWORK + ROUNDING)
    model = workspaces.BASE["model"] | {"architecture": f"net.py:{name}"}
    summary = workspace.run(model=model, adversarial={"samples": 30, "attacks": THREE})
    return summary["adversarial"]


def test_zero_gradients_do_not_pass_for_robustness(workspace, section):
    masked = run_changed(workspace, "rounding")
    assert masked["status"] == "partial"
    assert masked["attacks"]["pgd"]["status"] == "not_tested"
    assert masked["attacks"]["ensemble"]["resisted"] <= section["attacks"]["pgd"]["resisted"] + 1
    assert masked["checks"]["per_sample"]["passed"] is False


def test_a_model_without_gradients_is_partial(workspace):
    opaque = run_changed(workspace, "opaque")
    square = opaque["attacks"]["square"]
    assert opaque["status"] == "partial"
    assert [row["attempts"] > 0 for row in opaque["attacks"].values()] == [False, True, False]
    assert opaque["gamma1"] == pytest.approx(square["weight"] * square["resistance"])
