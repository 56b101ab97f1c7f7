import argparse
import collections
import os
import sys
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import save_file, save_model
from torch import nn

from trigamma.errors import InputError
from trigamma.models.load import fresh_classifier, load_classifier, save_weights

SECTION = {"architecture": "nets.py:Net", "weights": "w.pt", "normalize": False}
CPU = torch.device("cpu")


def prefixed(prefix, network):
    return {prefix + key: value for key, value in network.state_dict().items()}


def save_on_gpu(network, path):
    torch.save(network.state_dict(), path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert b"X\3\0\0\0cpu" in members["w/data.pkl"]
    members["w/data.pkl"] = members["w/data.pkl"].replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:3")
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def save_with_notes(network, path):
    notes = {
        "args": argparse.Namespace(lr=0.1, folder=path.parent),
        "best": np.float64(0.9),
        "curve": np.arange(3),
        "history": collections.defaultdict(list, loss=[1.0]),
        "optimizer": {"state": {0: {"step": torch.ones(())}}, "param_groups": []},
    }
    torch.save({"model_state_dict": network.state_dict(), **notes}, path)


LEGACY = {"_use_new_zipfile_serialization": False}
FORMS = {
    "safetensors": lambda n, p: save_file(n.state_dict(), p),
    "bare": lambda n, p: torch.save(n.state_dict(), p),
    "state_dict": lambda n, p: torch.save({"state_dict": n.state_dict(), "epoch": 3}, p),
    "model": lambda n, p: torch.save({"model": n.state_dict(), "ema": prefixed("x.", n)}, p),
    "net": lambda n, p: torch.save({"net": prefixed("module.", n), "acc": 0.9}, p),
    "compiled": lambda n, p: torch.save(prefixed("_orig_mod.module.", n), p),
    "lightning": lambda n, p: torch.save(
        {"state_dict": prefixed("model._orig_mod.", n) | {"loss_fn.weight": torch.ones(3)}}, p
    ),
    "inner DataParallel": lambda n, p: torch.save(
        {k.replace("features.", "features.module."): v for k, v in n.state_dict().items()}, p
    ),
    "before batch counts": lambda n, p: torch.save(
        {k: v for k, v in n.state_dict().items() if "num_batches" not in k}, p
    ),
    "gpu": save_on_gpu,
    "notes": save_with_notes,
    "legacy": lambda n, p: torch.save(n.state_dict(), p, **LEGACY),
    "half": lambda n, p: torch.save(n.half().state_dict(), p),
    "bfloat16": lambda n, p: save_file(n.bfloat16().state_dict(), p),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_saved_model(form, build, load, tmp_path, pixels, inputs):
    network = build()
    FORMS[form](network, tmp_path / "w.pt")
    torch.testing.assert_close(
        torch.tensor(load(**SECTION).score(pixels)), network.float()(inputs).detach()
    )


def test_a_whole_module_in_the_legacy_format_is_refused_with_the_mend(build, load, tmp_path):
    torch.save(build(), tmp_path / "w.pt", **LEGACY)
    with pytest.raises(InputError, match=r"whole module .* before 1\.6.*state_dict"):
        load(**SECTION)


@pytest.mark.parametrize("saved_from", ["__main__", "nets"])
def test_a_whole_module_keeps_its_own_layers(
    saved_from, build, load, source, tmp_path, pixels, inputs, monkeypatch
):
    network = build(classes=2)
    network.head[1] = nn.Tanh()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, saved_from, sys.modules[type(network).__module__])
        patch.setattr(type(network), "__module__", saved_from)
        torch.save(nn.DataParallel(network), tmp_path / "w.pt")
    np.testing.assert_allclose(load(**SECTION).score(pixels), network(inputs).detach(), atol=1e-6)
    fresh = fresh_classifier(source(**SECTION), CPU).network
    assert repr(fresh) == repr(network)
    assert not torch.equal(fresh.head[2].weight, network.head[2].weight)


def test_a_whole_module_of_another_class_is_refused(build, load, tmp_path):
    build()
    torch.save(nn.Sequential(nn.Flatten(), nn.Linear(192, 3)), tmp_path / "w.pt")
    with pytest.raises(InputError, match=r"holds a Sequential, but .* builds a Net"):
        load(**SECTION)


@pytest.mark.parametrize("options", [{}, LEGACY])
def test_code_in_a_checkpoint_is_named_and_not_run(options, build, load, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save({"net": build().state_dict(), "x": MakesFolder()}, tmp_path / "w.pt", **options)
    with pytest.raises(InputError, match=r"refers to \w+\.mkdir.*state_dict\(\)"):
        load(**SECTION)
    assert not (tmp_path / "made").exists()


def test_one_message_lists_all_that_does_not_fit(build, load, tmp_path):
    state = build(classes=5).state_dict()
    state["extra.weight"] = state.pop("features.0.bias")
    torch.save(state, tmp_path / "w.pt")
    with pytest.raises(InputError) as raised:
        load(**SECTION)
    message = str(raised.value)
    assert "head.2.weight ([5, 36] in the file, [3, 36] in the architecture)" in message
    assert "Missing from the file: features.0.bias." in message
    assert "Not in the architecture: extra.weight." in message


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda _, p: p.write_text("version https://git-lfs.github.com/spec/v1"), "LFS"),
        (lambda _, p: p.write_bytes(b""), "Check that it is whole"),
        (lambda _, p: torch.save({"epoch": 1}, p), "holds no weights"),
        (lambda n, p: torch.save({"a": n.state_dict(), "b": n.state_dict()}, p), r"\(a, b\)"),
        (lambda _, p: torch.jit.script(nn.ReLU()).save(p), "TorchScript"),
        (
            lambda n, p: torch.save(prefixed("body.", n) | {"top.weight": torch.ones(3)}, p),
            "top.weight|and \\d+ more",
        ),
        (
            lambda n, p: torch.save(n.state_dict() | {"head.2.bias": torch.zeros(3) / 0}, p),
            "NaN in head.2.bias",
        ),
    ],
)
def test_unusable_files_are_refused_with_the_cause(save, cause, build, load, tmp_path):
    save(build(), tmp_path / "w.pt")
    with pytest.raises(InputError, match=cause):
        load(**SECTION)


def test_tied_weights_need_only_one_of_their_names(load, tmp_path):
    (tmp_path / "tied.py").write_text(
        "from torch import nn\n"
        "def tied():\n"
        "    layer = nn.Linear(3, 3)\n"
        "    return nn.Sequential(layer, layer)\n"
    )
    layer = nn.Linear(3, 3)
    save_model(nn.Sequential(layer, layer), tmp_path / "w.pt")
    model = load(**SECTION | {"architecture": "tied.py:tied"})
    assert torch.equal(model.network[1].weight, layer.weight)


def test_trained_weights_come_back(build, source, tmp_path, pixels):
    build()
    section = source(architecture="nets.py:Net", train=True, mean=0.5, std=0.2)
    model = fresh_classifier(section, CPU).eval()
    save_weights(model, tmp_path / "trained")
    again = load_classifier(section, CPU, tmp_path / "trained")
    np.testing.assert_array_equal(again.score(pixels), model.score(pixels))
