"""Coverage-driven testing of published models and architectures."""

import numpy as np
import pytest
import torch
import torchvision
import transformers
from PIL import Image
from safetensors.torch import save_file

from benchmarks.reference import IMAGENET, config_of, load_data, load_model
from tests.coverage import plain
from trigamma import layout
from trigamma.config.model import ModelSource
from trigamma.coverage.structure import parse
from trigamma.models.load import load_classifier
from trigamma.models.tensors import to_tensor

RESNET20 = "resnet20-12fca82f.th"
DETR = {"architecture": "hf:facebook/detr-resnet-50", "task": "detection", "input_size": 224}
FEW = {"passes": 16, "mutants": 4}


@pytest.fixture
def photos(reference, workspace):
    (workspace.folder / "photos").mkdir()
    for index, image in enumerate(load_data(reference, "imagenet_photos").pixels[:6]):
        Image.fromarray(image).save(workspace.folder / "photos" / f"{index}.png")
    return {"test": "photos"}


def test_resnet20_matches_plain_loops_in_any_order_and_batch(reference):
    model, pixels = load_model(reference, RESNET20), load_data(reference, "cifar10_test").pixels
    network = model.network
    maps = [network.bn1(network.conv1(model.normalise(to_tensor(pixels[:3], model.device)))).relu()]
    for block in (*network.layer1, *network.layer2, *network.layer3):
        maps += [block.bn1(block.conv1(maps[-1])).relu(), block(maps[-1])]
    assert plain.measured(model, pixels[:3]) == [plain.convolution(m.numpy()) for m in maps]
    assert plain.measured(model, pixels[:200]) == plain.measured(model, pixels[199::-1], 7)


def test_guidance_doubles_the_gain_on_resnet20(reference, workspace):
    found = workspace.run(**config_of(reference, RESNET20), coverage=True)["coverage"]
    assert found["added"] == found["unguided"]["kept"] == 50
    assert found["gain_ratio"] >= 2


def test_resnet18_from_the_hub(reference, workspace):
    data = load_data(reference, "imagenet_photos")[:8]
    np.savez(workspace.folder / "photos.npz", x=data.pixels, y=data.labels)
    model = {"architecture": "timm:resnet18.a1_in1k"}
    found = workspace.run(model=model, data={"test": "photos.npz"}, coverage=FEW)["coverage"]
    # The stem, and four maps in each stage: a shortcut ends in its block's map.
    sizes = [4 * channels * (3584 // channels) ** 2 for channels in (64, 128, 256, 512)]
    assert found["convolution"]["total"] == 64 * 112 * 112 + sum(sizes)
    assert found["max_pool"]["total"] == 64 * 112 * 112
    assert found["after"] > found["before"] > 0


def test_detr_on_photos(workspace, photos):
    found = workspace.run(model=DETR, data=photos, coverage=FEW)["coverage"]
    layers = workspace.table(layout.LAYERS).query("kind == 'convolution'")
    assert layers["activation"].fillna("none").tolist() == ["relu"] * 53 + ["none"]
    assert (found["status"], found["added"]) == ("ok", 4)
    assert found["after"] > found["before"] > 0


def test_detr_boxes_are_those_of_its_own_processor(reference):
    model = load_classifier(ModelSource(**DETR), torch.device("cpu"))
    pixels = load_data(reference, "imagenet_photos").pixels[:2]
    processor = transformers.AutoImageProcessor.from_pretrained("facebook/detr-resnet-50")
    outputs = model.network(**processor(list(pixels), do_resize=False, return_tensors="pt"))
    expected = processor.post_process_object_detection(outputs, 0.5, [(224, 224)] * 2)
    assert sum(len(theirs["scores"]) for theirs in expected)
    for ours, theirs in zip(model.score(pixels), expected, strict=True):
        rows = torch.column_stack([theirs[key] for key in ("boxes", "scores", "labels")])
        assert np.allclose(
            ours[ours[:, 4] > 0], rows[rows[:, 4].argsort(descending=True)], atol=0.01
        )


def test_a_torchvision_segmenter(reference, workspace, photos):
    """With random weights, and batch norms that have seen the photos."""
    torch.manual_seed(0)
    network = torchvision.models.get_model("lraspp_mobilenet_v3_large", weights_backbone=None)
    pixels = to_tensor(load_data(reference, "imagenet_photos").pixels[:6], torch.device("cpu"))
    with torch.no_grad():
        normalised = torchvision.transforms.Normalize(**IMAGENET)(pixels / 255)
        torch.optim.swa_utils.update_bn([normalised], network)
    save_file(network.state_dict(), workspace.folder / "lraspp.safetensors")
    model = {"architecture": "torchvision:lraspp_mobilenet_v3_large", "task": "segmentation"}
    model |= {"weights": "lraspp.safetensors", **IMAGENET}
    found = workspace.run(model=model, data=photos, coverage=FEW)["coverage"]
    assert (found["status"], found["added"]) == ("ok", 4)
    assert found["after"] > found["before"] > 0
    assert workspace.table(layout.MUTANTS)["iou"].max() < 1
    assert {"relu", "hardswish", "hardsigmoid"} <= set(workspace.table(layout.LAYERS)["activation"])


def test_the_heads_of_a_two_stage_detector_are_left_out(reference, tmp_path):
    name, arguments = "fasterrcnn_mobilenet_v3_large_320_fpn", {"box_score_thresh": 0}
    network = torchvision.models.get_model(name, weights_backbone=None)
    save_file(network.state_dict(), tmp_path / "w.safetensors")
    source = ModelSource(
        architecture=f"torchvision:{name}",
        arguments=arguments,
        weights=tmp_path / "w.safetensors",
        task="detection",
        normalize=False,
        thresholds=0.001,
    )
    model = load_classifier(source, torch.device("cpu"))
    pixels = load_data(reference, "imagenet_photos").pixels[:2]
    structure = parse(model, to_tensor(pixels[:1], model.device))
    assert {place.module.partition(".")[0] for place in structure.unread} == {"roi_heads"}
    # One head serves the three levels of the feature pyramid.
    calls = [s.place.call for s in structure.sites if s.place.module == "rpn.head.cls_logits"]
    assert calls == [1, 2, 3]
    assert model.score(pixels)[:, 0, 4].all()
