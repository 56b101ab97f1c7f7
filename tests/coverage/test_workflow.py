import numpy as np
import pyarrow as pa
import pytest
import torch
from PIL import Image
from safetensors.torch import load_model, save_model

from tests import workspaces
from tests.audit.forgery import rewrite, setting
from tests.coverage import plain
from trigamma import layout, references
from trigamma.audit.verify import verify
from trigamma.config.data import DataSource
from trigamma.coverage.export import export
from trigamma.data import png
from trigamma.data.dataset import Dataset
from trigamma.data.read import sample_dataset
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.models.dense import BoxReader, MaskReader
from trigamma.planning.config import parse_config
from trigamma.results import Results

OTHERS = '''import torch
from torch import nn


def perceptron():
    return nn.Sequential(nn.Flatten(), nn.Linear(144, 16), nn.ReLU(), nn.Linear(16, 3))


class Detector(nn.Module):
    """One box, round the strongest response."""

    def __init__(self):
        super().__init__()
        self.features = nn.Conv2d(1, 4, 3, padding=1)

    def forward(self, x):
        spots = self.features(x).relu().sum(1).flatten(1).argmax(1)
        corners = torch.stack([spots % 12, spots // 12], 1).float()
        boxes, one = torch.cat([corners, corners + 4], 1), torch.ones(1)
        return [{"boxes": box[None], "scores": one, "labels": one.long()} for box in boxes]
'''


def with_other(workspace, name, **model):
    (workspace.folder / "others.py").write_text(OTHERS)
    torch.manual_seed(0)
    network = references.load(f"{workspace.folder / 'others.py'}:{name}")()
    save_model(network, str(workspace.folder / "other.safetensors"))
    given = {"architecture": f"others.py:{name}", "weights": "other.safetensors", **model}
    return network, workspaces.BASE["model"] | given


def inputs(pixels):
    return (torch.tensor(pixels).permute(0, 3, 1, 2) / 255 - 0.5) / 0.25


def read_back(path, **spec):
    return sample_dataset(DataSource.model_validate(str(path)), InputSpec(**spec), 10**6)


def images_of(workspace, table):
    return Results(workspace.output).images(table, range(len(workspace.table(table))))


@pytest.fixture(scope="module")
def ran(new_workspace):
    workspace = new_workspace()
    mutators = {name: {"method": name} for name in ("uniform", "stripes", "fgsm")}
    mutators["learnt"] = {"method": "advgan", "training_passes": 200}
    workspace.run(
        coverage={"passes": 600, "mutants": 20, "mutators": mutators},
        report={"languages": ["en", "zh"], "formats": ["html"]},
    )
    network = references.load(f"{workspace.folder / 'net.py'}:net")()
    load_model(network, workspace.folder / "weights.safetensors")
    return workspace, workspace.summary()["coverage"], network.eval().requires_grad_(False)


def test_the_summary_is_what_plain_loops_find_in_the_saved_images(ran):
    workspace, summary, network = ran
    test = workspaces.stripes(120, 1)[0]
    for key, table in {
        "before": None,
        "after": layout.MUTANTS,
        "control": layout.CONTROL_MUTANTS,
    }.items():
        x = inputs(np.concatenate([test, images_of(workspace, table)]) if table else test)
        first, second = network[:3](x).numpy(), network[:6](x).numpy()
        convolutions = len(plain.convolution(first)) + len(plain.convolution(second))
        assert summary["convolution"][key] == pytest.approx(convolutions / (8 * 144 + 8 * 36))
        covered = convolutions + len(plain.max_pool(first, 2, 2))
        assert summary[key] == pytest.approx(covered / (2 * 8 * 144 + 8 * 36))
    assert summary["status"] == "ok"
    assert summary["added"] == summary["unguided"]["kept"] == 20
    assert summary["guided"]["gain"] > summary["unguided"]["gain"] > 0
    assert summary["unguided"]["passes"] >= summary["guided"]["passes"] >= 600
    assert summary["mutators"]["learnt"]["attempts"] > 0


@pytest.mark.parametrize(
    ("table", "arm"), [(layout.MUTANTS, "guided"), (layout.CONTROL_MUTANTS, "unguided")]
)
def test_mutants_replay_and_name_their_seeds(ran, table, arm):
    workspace, summary, network = ran
    rows, images = workspace.table(table), images_of(workspace, table)
    pixels, labels = workspaces.stripes(120, 1)
    right = network(inputs(pixels)).argmax(1).numpy() == labels
    ids = rows["sample_id"].to_numpy()
    assert right[ids].all()
    assert set(rows["split"]) == {"test"}
    assert (rows["label"] == labels[ids]).all()
    assert (rows["prediction"] == network(inputs(images)).argmax(1).numpy()).all()
    assert np.allclose(rows["linf"] * 255, np.abs(images - pixels[ids].astype(int)).max((1, 2, 3)))
    assert rows["linf"].max() <= 32 / 255
    assert rows["ssim"].min() >= 0.8
    assert rows["gain"].sum() == summary[arm]["gain"]
    kept_right = (rows["prediction"] == rows["label"]).sum()
    assert summary[arm]["failures"] == 20 - kept_right
    assert summary[arm]["accuracy"] == pytest.approx((right.sum() + kept_right) / 140)


def test_the_enlarged_set_is_read_as_test_data(ran):
    workspace = ran[0]
    pixels, labels = workspaces.stripes(120, 1)
    data = read_back(workspace.output / layout.ENLARGED)
    assert (data.pixels == np.concatenate([pixels, images_of(workspace, layout.MUTANTS)])).all()
    assert data.labels.tolist() == [*labels, *workspace.table(layout.MUTANTS)["label"]]


@pytest.mark.parametrize(
    "labels", [np.array([2, 0, 1]), np.array([[1, 0, 1], [0, 0, 0], [0, 1, 0]], bool)]
)
@pytest.mark.parametrize("classes", [["crane", "cat", "crane"], ["3", "1", "2"]])
def test_exported_labels_keep_their_outputs(tmp_path, labels, classes):
    pixels = workspaces.stripes(4, 0)[0]
    mutants = pa.table({"image": png.to_column(pixels[3:]), "sample_id": [0], "mutator": ["m"]})
    export(Dataset(pixels[:3], labels), mutants, classes, tmp_path / "x.parquet")
    spec = {"classes": [[name] for name in classes], "multilabel": labels.ndim == 2}
    assert (read_back(tmp_path / "x.parquet", **spec).labels == labels[[0, 1, 2, 0]]).all()


def test_the_report_has_the_layers_and_the_control(ran):
    workspace, summary, _ = ran
    english, chinese = (
        (workspace.output / f"report/report.{x}.html").read_text() for x in ("en", "zh")
    )
    for text in ("0 (Conv2d)", "batch_norm → relu", "kernel 2×2", "Unguided control"):
        assert text in english
    assert f"{summary['before']:.3f} → {summary['after']:.3f}" in chinese


def test_a_model_without_convolutions_has_only_the_other_criteria(workspace):
    model = with_other(workspace, "perceptron", expected_accuracy=0.01)[1]
    summary = workspace.run(model=model, coverage=True)["coverage"]
    assert summary["reason"].startswith("Not applicable")
    assert (summary["before"], summary["after"], summary["added"]) == (None, None, 0)
    assert summary["top_k"]["total"] == 16 + 3
    assert 0 < summary["top_k"]["before"] <= 1


def test_a_detector_is_its_own_oracle_on_a_folder_without_labels(workspace):
    network, model = with_other(workspace, "Detector", task="detection")
    pixels = workspaces.stripes(9, 0)[0]
    (workspace.folder / "photos").mkdir()
    for index, image in enumerate(pixels):
        Image.fromarray(image[..., 0]).save(workspace.folder / "photos" / f"{index}.png")
    summary = workspace.run(
        model=model,
        data={"test": "photos"},
        coverage={"passes": 150, "mutants": 20},
        **dict.fromkeys(("adversarial", "poisoning", "backdoor")),
    )
    assert summary["adversarial"] is summary["model"]["clean_accuracy"] is None
    assert "0 jobs to run" in workspace.trigamma("check", workspace.config).stdout
    assert "defined for classifiers" in (workspace.output / "report/report.en.html").read_text()
    rows, images = workspace.table(layout.MUTANTS), images_of(workspace, layout.MUTANTS)
    before, after = (
        torch.cat([found["boxes"] for found in network(inputs(x))])
        for x in (pixels[rows["sample_id"]], images)
    )
    shared = (4 - (before - after)[:, :2].abs()).clamp_min(0).prod(1).numpy()
    assert np.allclose(rows["iou"], shared / (32 - shared))
    assert 0 < summary["coverage"]["guided"]["failures"] == (rows["iou"] < 0.5).sum() < 20
    assert len(read_back(workspace.output / layout.ENLARGED, labelled=False)) == 29
    found, _ = verify(workspace.output)
    assert (found.faults, found.gaps, found.counts["replayed"]) == ({}, [], 40)
    rewrite(workspace.output / layout.MUTANTS, setting(0, failed=not rows["failed"][0]))
    assert "stored `failed`" in str(verify(workspace.output)[0].faults)


def test_queries_and_masks_are_read_as_their_libraries_define_them():
    x = torch.zeros(1, 3, 10, 20)
    queries = {
        "logits": torch.tensor([[[0.0, 9, 0], [0, 0, 9]]]),
        "pred_boxes": torch.tensor([[[0.5, 0.5, 0.5, 0.2]] * 2]),
    }
    found = BoxReader()(lambda _: queries, x, False)[0]
    assert found[0].tolist() == pytest.approx([5, 4, 15, 6, 1, 1], abs=1e-3)
    assert not found[1:].any()
    scores = torch.tensor([[[[1.0, -1]], [[0, 2]]]])
    assert MaskReader()(lambda _: {"aux": -scores, "out": scores}, x, False).tolist() == [[[0, 1]]]
    assert MaskReader()(lambda _: scores[:, :1], x, False).tolist() == [[[1, 0]]]
    for reader in (BoxReader(), MaskReader()):
        with pytest.raises(InputError, match=r"model\.task"):
            reader(lambda _: torch.zeros(1, 10), x, False)


DETECTOR = {"model": workspaces.BASE["model"] | {"task": "detection"}, "coverage": True}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"coverage": {"linf": 32}}, "coverage.linf"),
        ({"coverage": {"linf": 0.001}}, "under 1/255"),
        ({"coverage": {"group_size": 8, "mutants": 4}}, "whole groups"),
        ({"coverage": {"mutators": {}}}, "coverage.mutators"),
        ({"coverage": {"mutators": {"a": {"method": "pgd", "weight": 1}}}}, "remove `weight`"),
        (DETECTOR | {"adversarial": True}, "does not apply"),
        (DETECTOR | {"coverage": False}, "only test"),
        (DETECTOR | {"coverage": {"mutators": {"a": {"method": "pgd"}}}}, "needs class scores"),
    ],
)
def test_bad_settings_are_refused(delivery, sections, message):
    with pytest.raises(InputError, match=message):
        parse_config(workspaces.BASE | sections, delivery)
