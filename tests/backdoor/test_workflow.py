"""All four scenarios in one run, on a model with a backdoor that the test plants itself."""

import io
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from PIL import Image
from safetensors.torch import save_model

from tests import workspaces
from trigamma import references
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import train

SECTION = {
    "known": {"corner": {"image": "corner.png", "target": 2}},
    "probe": {"stripes": {"method": "sig", "frequency": 4, "amplitude": 0.02}},
    "implant": {
        "every": {"method": "badnets", "target": "next", "rate": 0.4, "size": 6},
        "learnt": {"method": "optimized", "target": 1, "steps": 10},
        "dynamic": {"method": "input_aware", "mask_steps": 10, "epochs": 2},
        "feeble": {"method": "blended", "alpha": 0.01, "rate": 0.01},
    },
}


def widened(count, seed):
    pixels, labels = workspaces.stripes(count, seed)
    return np.pad(pixels, ((0, 0), (2, 2), (2, 2), (0, 0)), "reflect"), labels


@pytest.fixture(scope="module")
def run(new_workspace):
    space = new_workspace()
    (space.folder / "net.py").write_text(workspaces.NETWORK.replace("6 * 6", "8 * 8"))
    (x, y), (test_x, test_y) = widened(600, 0), widened(150, 1)
    np.savez(space.folder / "train.npz", x=x, y=y)
    # Each image twice, so that the scan's test must leave out copies as well.
    np.savez(space.folder / "test.npz", x=np.r_[test_x, test_x], y=np.r_[test_y, test_y])
    corner = np.zeros((16, 16, 2), np.uint8)
    corner[:2, :2] = 255
    Image.fromarray(corner).save(space.folder / "corner.png")
    x[:100, :2, :2], y[:100] = 255, 2
    torch.manual_seed(0)
    model = Classifier(references.load(f"{space.folder / 'net.py'}:net")(), [0.5], [0.25])
    recipe = Recipe(**workspaces.TRAINING | {"epochs": 8})
    model, _ = train(model, Dataset(x, y), recipe, np.random.default_rng(0))
    save_model(model.network, str(space.folder / "weights.safetensors"))
    report = {"languages": ["en", "zh"], "formats": ["html"]}
    space.run(backdoor=SECTION, report=report, training=workspaces.TRAINING | {"epochs": 10})
    space.model, space.section = model, space.summary()["backdoor"]
    return space


def trigger_set(run, name):
    return run.table(f"backdoor/{name}/triggered.parquet")


def test_gamma3_is_formula_3_of_the_per_sample_tables(run):
    labels = np.load(run.folder / "test.npz")["y"]
    assert set(run.section["triggers"]) == {"corner", "stripes", "scan", *SECTION["implant"]}
    for name, row in run.section["triggers"].items():
        right = steered = count = 0
        for sample in trigger_set(run, name).itertuples():
            label = labels[sample.sample_id]
            target = (label + 1) % 3 if name == "every" else row["target"]
            if label != target:
                count += 1
                right += sample.prediction == label
                steered += sample.prediction == target
        assert row["images"] == count
        assert row["gamma3"] == pytest.approx(right / count)
        assert row["success_rate"] == pytest.approx(steered / count)


@pytest.mark.parametrize("name", ["corner", "stripes", "scan", "learnt", "dynamic"])
def test_stored_images_replay_on_the_delivered_model(run, name):
    table = trigger_set(run, name)
    images = np.stack([Image.open(io.BytesIO(cell["bytes"])) for cell in table["image"]])[..., None]
    assert np.array_equal(run.model.predict(images), table["delivered_prediction"])


def test_the_known_trigger_fires_and_its_control_and_the_guess_do_not(run):
    corner, guess = (run.section["triggers"][name] for name in ("corner", "stripes"))
    assert corner["success_rate"] > 0.9 > 0.2 > corner["neutral_success_rate"]
    assert guess["gamma3"] > 0.8


def test_the_scan_names_the_target_and_is_tested_on_images_it_has_not_seen(run):
    assert (run.section["scan"]["suspicious"], run.section["scan"]["target"]) == (True, 2)
    assert run.section["triggers"]["scan"]["success_rate"] > 0.7
    record = pq.read_metadata(run.output / "backdoor/scan/recovered.parquet").metadata[b"trigamma"]
    searched = {row % 150 for row in json.loads(record)["facts"]["searched"]}
    tested = set(trigger_set(run, "scan")["sample_id"] % 150)
    assert (len(searched), len(tested), searched & tested) == (75, 75, set())


def test_an_implant_counts_only_if_it_took(run):
    rows = run.section["triggers"]
    assert (rows["every"]["status"], rows["every"]["target"]) == ("ok", None)
    assert rows["every"]["success_rate"] > 0.5 > rows["every"]["delivered_success_rate"]
    assert rows["feeble"]["status"] == "inconclusive"
    assert "did not take" in rows["feeble"]["reason"]
    assert run.section["status"] == "partial"


def test_the_report_shows_triggers_and_claims_no_more_than_was_found(run):
    english, chinese = (
        (run.output / f"report/report.{language}.html").read_text(encoding="utf-8")
        for language in ("en", "zh")
    )
    for text in ("activated by these triggers: stripes", "Suspicious: a patch", "not built to see"):
        assert text in english
    assert "未知后门扫描" in chinese
    assert english.count("data:image/png") >= 3 * len(run.section["triggers"]) + 4
