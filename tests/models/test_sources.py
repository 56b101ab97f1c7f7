"""Architectures that are code or come from a library, their preprocessing, and their digests."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from trigamma.config.model import ModelSource
from trigamma.digests import Digests
from trigamma.errors import InputError
from trigamma.models.class_names import aliases
from trigamma.models.load import describe_model, fresh_classifier

CPU = torch.device("cpu")
TRAINED = {"architecture": "nets.py:Net", "train": True, "normalize": False}
TINY_RESNET = {"layers": [1, 1, 1, 1], "channels": [4, 4, 4, 4]}


def digested(section):
    return section.model_dump_json(context=Digests())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Makes the folder of a commit in an empty Hugging Face cache, which is offline."""
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def commit(repository, sha):
        root = tmp_path / "cache" / f"models--{repository.replace('/', '--')}"
        (root / "refs").mkdir(parents=True, exist_ok=True)
        (root / "refs" / "main").write_text(sha)
        (root / "snapshots" / sha).mkdir(parents=True)
        return root / "snapshots" / sha

    return commit


@pytest.mark.parametrize(
    ("section", "mend"),
    [
        ({"architecture": "nets.py:Net", "normalize": False}, "`weights: FILE` or `train: true`"),
        ({"architecture": "nets.py:Net", "train": True}, "`normalize: false`"),
        ({"architecture": "timm:resnet18"}, "timm:resnet18.a1_in1k"),
        ({"architecture": "torchvision:resnet18"}, "IMAGENET1K_V1"),
        ({"architecture": "timm:resnet18.a1_in1k", "weights": "m.onnx"}, "`mean` and `std`"),
        (TRAINED | {"architecture": "timm:a", "arguments": {"pretrained": True}}, "not in `arg"),
        ({"architecture": "m.onnx"}, "`mean` and `std`"),
        (TRAINED | {"architecture": "m.onnx"}, "holds its own weights"),
        (TRAINED | {"architecture": "resnet18"}, "should be one of"),
        ({"architecture": "hf:./absent"}, "does not exist"),
        (TRAINED | {"revision": "v1"}, "only to a model read from"),
        (TRAINED | {"crop": 8}, "needs `resize`"),
        (TRAINED | {"thresholds": 1}, "less than 1"),
    ],
)
def test_nothing_is_assumed(section, mend, build, source, tmp_path):
    build()
    (tmp_path / "m.onnx").touch()
    with pytest.raises(ValidationError, match=mend):
        source(**section)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, (3, None, None)),
        ({"arguments": {"channels": 1}, "input_size": 8}, (1, (8, 8), None)),
        ({"channels": 1, "resize": 10, "crop": 8}, (1, (8, 8), 10)),
        ({"resize": [8, 9]}, (3, (8, 9), (8, 9))),
    ],
)
def test_the_card_says_what_the_model_takes(keys, expected, build, source):
    build()
    spec = describe_model(source(**TRAINED | keys)).input
    assert (spec.channels, spec.size, spec.resize) == expected


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"resize": 6, "crop": 8}, "smaller than the 8 × 8"),
        ({"arguments": {"depth": 1}}, "unexpected keyword argument 'depth'"),
        ({"architecture": "builtins:dict"}, "returns dict"),
    ],
)
def test_bad_settings_are_refused(keys, cause, build, source):
    build()
    with pytest.raises(InputError, match=cause):
        describe_model(source(**TRAINED | keys))


def test_bgr_takes_mean_and_std_in_that_order(build, load, tmp_path, pixels, inputs):
    network, mean, std = build(), [0.1, 0.5, 0.9], [0.2, 0.4, 0.8]
    torch.save(network.state_dict(), tmp_path / "w.pt")
    model = load(
        architecture="nets.py:Net", weights="w.pt", mean=mean, std=std, channel_order="bgr"
    )
    given = (inputs.flip(1) - torch.tensor(mean).view(3, 1, 1)) / torch.tensor(std).view(3, 1, 1)
    np.testing.assert_allclose(model.score(pixels), network(given).detach(), atol=1e-5)


def test_a_builder_that_loads_its_own_weights_still_starts_afresh(build, source, tmp_path):
    network = build()
    torch.save(network.state_dict(), tmp_path / "w.pt")
    shutil.copy(tmp_path / "nets.py", tmp_path / "ready.py")
    with (tmp_path / "ready.py").open("a") as file:
        file.write("def ready():\n    net = Net()\n")
        file.write(f"    net.load_state_dict(torch.load('{tmp_path}/w.pt'))\n")
        file.write("    net.token = nn.Parameter(torch.arange(6.0)[None])\n    return net\n")
    fresh = fresh_classifier(source(**TRAINED | {"architecture": "ready.py:ready"}), CPU).network
    assert not torch.equal(fresh.features[0].weight, network.features[0].weight)
    assert not fresh.features[1].running_mean.any()
    assert not torch.equal(fresh.token, torch.arange(6.0)[None])


@pytest.mark.parametrize("architecture", ["lab/zoo.py:make", "lab.zoo:make"])
def test_code_is_digested_with_its_imports_wherever_it_lies(architecture, tmp_path, monkeypatch):
    def digest(folder, width):
        (folder / "lab").mkdir(parents=True)
        (folder / "lab" / "__init__.py").write_text("raise SystemExit('imported')")
        (folder / "lab" / "zoo.py").write_text("from .blocks import make")
        (folder / "lab" / "blocks.py").write_text(f"def make(): return {width}")
        monkeypatch.syspath_prepend(folder)
        section = TRAINED | {"architecture": architecture}
        return digested(ModelSource.model_validate(section, context={"base": folder}))

    assert digest(tmp_path / "a", 1) == digest(tmp_path / "b", 1) != digest(tmp_path / "c", 2)


def test_digests_need_no_torch(hub, tmp_path):
    (hub("timm/net.tag", "a" * 40) / "config.json").write_text("{}")
    script = """
import sys
from trigamma.config.model import ModelSource
from trigamma.digests import Digests
for section in (
    {"architecture": "timm:net.tag"},
    {"architecture": "torchvision.models:resnet18", "train": True, "normalize": False},
):
    print(ModelSource(**section).model_dump_json(context=Digests()))
assert "torch" not in sys.modules
"""
    variables = {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert "a" * 40 in printed
    assert "timm==" in printed


def test_imagenet_classes_go_by_name_and_synset():
    labels = ["tench, Tinca tinca", *map(str, range(998)), "toilet tissue"]
    assert aliases(labels)[0] == ["tench", "Tinca tinca", "tench, Tinca tinca", "n01440764"]
    assert aliases(["background", *labels])[1000] == ["toilet tissue", "n15075141"]
    assert aliases(["wet, cold", "dry"]) == [["wet, cold"], ["dry"]]
    assert aliases(["LABEL_0", "LABEL_1"]) is None


def test_torchvision_with_published_or_own_weights(source, load, tmp_path, monkeypatch):
    from torchvision import models

    network = models.squeezenet1_1().eval()
    (tmp_path / "hub" / "checkpoints").mkdir(parents=True)
    name = models.SqueezeNet1_1_Weights.DEFAULT.url.rpartition("/")[2]
    torch.save(network.state_dict(), tmp_path / "hub" / "checkpoints" / name)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    published = source(architecture="torchvision:squeezenet1_1.DEFAULT")
    card = describe_model(published)
    assert (card.input.size, card.input.resize) == ((224, 224), 256)
    assert card.input.classes[1] == ["goldfish", "n01443537"]
    assert card.mean == pytest.approx([0.485, 0.456, 0.406])
    first = network.features[0].weight
    assert torch.equal(load(architecture=published.architecture).network.features[0].weight, first)
    assert not torch.equal(fresh_classifier(published, CPU).network.features[0].weight, first)

    torch.save(models.squeezenet1_1(num_classes=2).state_dict(), tmp_path / "w.pt")
    own = {"arguments": {"num_classes": 2}, "weights": "w.pt", "mean": 0.5, "std": 0.5}
    card = describe_model(source(architecture="torchvision:squeezenet1_1", **own))
    assert (card.input.classes, card.input.size, card.mean) == (None, None, [0.5])


def test_timm_from_the_cache_at_its_pinned_commit(hub, source, load, pixels, inputs):
    timm = pytest.importorskip("timm")
    networks = {}
    for sha in ("a" * 40, "b" * 40):
        networks[sha] = timm.create_model("resnet18.a1_in1k", **TINY_RESNET).eval()
        folder = hub("timm/resnet18.a1_in1k", sha)
        timm.models.save_for_hf(
            networks[sha], folder, model_args=TINY_RESNET, safe_serialization=True
        )
    named = {"architecture": "timm:resnet18.a1_in1k"}
    for sha, keys in (("b" * 40, {}), ("a" * 40, {"revision": "a" * 40})):
        assert json.loads(digested(source(**named, **keys)))["revision"] == sha
        scores = load(**named, **keys, normalize=False).score(pixels)
        np.testing.assert_allclose(scores, networks[sha](inputs).detach(), atol=1e-5)
    card = describe_model(source(**named))
    assert (card.input.size, card.input.resize) == ((224, 224), 235)
    assert (card.input.interpolation, card.revision) == ("bicubic", "b" * 40)
    assert {"tench", "n01440764"} <= set(card.input.classes[0])
    assert card.std == pytest.approx([0.229, 0.224, 0.225])
    card = describe_model(source(**named, input_size=448, mean=0.5, std=0.25))
    assert (card.input.size, card.input.resize, card.std) == ((448, 448), 470, [0.25])
    with pytest.raises(InputError, match=r"another shape: fc\."):
        load(**named, arguments={"num_classes": 2})
    with pytest.raises(InputError, match="not in the Hugging Face cache"):
        load(architecture="timm:resnet18.absent")


def test_timm_with_own_weights_keeps_nothing_of_imagenet(source, load, tmp_path, pixels, inputs):
    arguments = TINY_RESNET | {"num_classes": 2}
    network = pytest.importorskip("timm").create_model("resnet18", **arguments).eval()
    section = {"architecture": "timm:resnet18", "arguments": arguments, "normalize": False}
    for saved in (network.state_dict(), network):
        torch.save(saved, tmp_path / "w.pt")
        scores = load(**section, weights="w.pt").score(pixels)
        np.testing.assert_allclose(scores, network(inputs).detach(), atol=1e-5)
    spec = describe_model(source(**section, train=True)).input
    assert (spec.classes, spec.size, spec.channels) == (None, None, 3)


@pytest.fixture
def vit(tmp_path):
    """A tiny ViT, saved in the folder `vit`."""
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 8, "patch_size": 4}
    config = transformers.ViTConfig(
        num_hidden_layers=1, num_attention_heads=2, id2label={0: "cat", 1: "狗"}, **sizes
    )
    network = transformers.ViTForImageClassification(config).eval()
    network.save_pretrained(tmp_path / "vit")
    return network


@pytest.mark.parametrize(
    ("kind", "options", "resize"),
    [
        ("ViT", {"size": {"height": 8, "width": 8}, "image_mean": [0.2, 0.4, 0.6]}, None),
        ("ConvNext", {"size": {"shortest_edge": 8}, "crop_pct": 0.8}, 10),
        ("MobileViT", {"size": {"shortest_edge": 9}, "crop_size": {"height": 8, "width": 8}}, 9),
    ],
)
def test_a_hugging_face_folder_brings_its_preprocessing(
    kind, options, resize, vit, source, load, tmp_path, pixels
):
    processor = getattr(sys.modules["transformers"], f"{kind}ImageProcessor")(**options)
    processor.save_pretrained(tmp_path / "vit")
    expected = vit(**processor(list(pixels), do_resize=False, return_tensors="pt")).logits
    np.testing.assert_allclose(
        load(architecture="hf:vit").score(pixels), expected.detach(), atol=1e-5
    )
    spec = describe_model(source(architecture="hf:vit")).input
    assert (spec.size, spec.resize, spec.classes) == ((8, 8), resize, [["cat"], ["狗"]])


def test_hugging_face_weights_are_whole_fresh_or_the_users(vit, source, load, tmp_path, pixels):
    section = {"architecture": "hf:vit", "normalize": False}
    fresh = fresh_classifier(source(**section), CPU)
    assert not torch.equal(fresh.network.classifier.weight, vit.classifier.weight)
    torch.save(fresh.network.state_dict(), tmp_path / "w.pt")
    own = load(**section, weights="w.pt")
    np.testing.assert_allclose(own.score(pixels), fresh.eval().score(pixels))
    wider = source(**section, train=True, arguments={"num_labels": 5})
    assert fresh_classifier(wider, CPU).score(pixels).shape == (5, 5)
    assert describe_model(wider).input.classes is None
    with pytest.raises(InputError, match=r"no preprocessor_config\.json"):
        load(architecture="hf:vit")

    before = digested(source(**section))
    vit.vit.save_pretrained(tmp_path / "vit")
    assert str(tmp_path) not in before
    assert digested(source(**section)) != before
    with pytest.raises(InputError, match=r"Missing from the file: classifier\.bias"):
        load(**section)


def test_code_in_a_hugging_face_folder_is_not_run(load, tmp_path):
    pytest.importorskip("transformers")
    stated = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(stated))
    (tmp_path / "custom.py").write_text("raise SystemExit('imported')")
    with pytest.raises(InputError, match="never run"):
        load(architecture="hf:.")
