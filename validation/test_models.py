"""Published classifiers give their published figures, each from a config alone."""

import os

import pytest
import timm
import torch

from benchmarks.reference import IMAGENET, config_of

CORRECT = {
    "cifar_cnn_a_adv.model": 140,
    "cifar_cnn_a_mix.model": 158,
    "mnist_cnn_a_adv.model": 195,
    "mnist_wong_kolter.pth": 199,
    "resnet20-12fca82f.th": 1833,
    "badnet-MNIST.pth": 1951,
    "badnets_8_02_ckpt.pth": 1685,
    "l2_inv_0_02_ckpt.pth": 1688,
}
# The budget, the images that are proved robust, and those that AutoAttack leaves.
ROBUST = {
    "cifar_cnn_a_adv.model": ("2/255", 97, 101),
    "cifar_cnn_a_mix.model": ("2/255", 96, 106),
    "mnist_cnn_a_adv.model": ("76/255", 152, 154),
}
PHOTO_ATTACKS = {name: {"method": name} for name in ("pgd", "ensemble", "uniform")}


@pytest.mark.parametrize("checkpoint", CORRECT)
def test_a_checkpoint_gives_its_counts(checkpoint, reference, workspace):
    sections = config_of(reference, checkpoint) | {"training": None}
    if checkpoint in ROBUST:
        epsilon, verified, known = ROBUST[checkpoint]
        attacks = {
            "pgd": {"method": "pgd", "epsilon": epsilon, "steps": 40},
            "ensemble": {"method": "ensemble", "epsilon": epsilon},
        }
        sections |= {"effort": "standard", "adversarial": {"attacks": attacks, "curve": False}}
    summary = workspace.run(**sections)
    clean = workspace.table("model/predictions.parquet")
    clean = clean[:200] if checkpoint == "mnist_wong_kolter.pth" else clean
    assert (clean["label"] == clean["prediction"]).sum() == CORRECT[checkpoint]
    if checkpoint in ROBUST:
        left = {name: row["resisted"] for name, row in summary["adversarial"]["attacks"].items()}
        assert verified <= left["ensemble"] <= min(known, left["pgd"])
        assert checkpoint != "cifar_cnn_a_adv.model" or 97 <= left["pgd"] <= 105


def attack_photos(workspace, reference, model):
    data = {"test": str(reference / "data" / "imagenet_photos.npz")}
    tests = {"samples": 4, "attacks": PHOTO_ATTACKS, "curve": False}
    workspace.configure(model=model, data=data, training=None, adversarial=tests)
    # Once the local rule has run, no job may need the network.
    workspace.snakemake("--until", "load_model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "HF_HUB_OFFLINE", "1")
        workspace.snakemake()
    summary = workspace.summary()
    attacks = summary["adversarial"]["attacks"]
    assert summary["adversarial"]["status"] == "ok"
    assert attacks["pgd"]["backward_passes"] > 0
    assert attacks["ensemble"]["resisted"] == 0 < attacks["uniform"]["resisted"]
    return summary["model"]["correct"]


def test_a_timm_model(reference, workspace):
    assert attack_photos(workspace, reference, {"architecture": "timm:resnet18.a1_in1k"}) == 59


def test_a_transformer(reference, workspace):
    model = {"architecture": "hf:google/vit-base-patch16-224"}
    assert attack_photos(workspace, reference, model) >= 55


def test_an_onnx_export_has_gradients(reference, workspace):
    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    example, file = (torch.zeros(2, 3, 224, 224),), workspace.folder / "resnet.onnx"
    torch.onnx.export(network, example, file, dynamic_shapes=({0: torch.export.Dim.DYNAMIC},))
    assert attack_photos(workspace, reference, {"architecture": file.name, **IMAGENET}) == 59
