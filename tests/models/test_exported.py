"""ONNX files and `torch.export` programs."""

import zipfile

import numpy as np
import pytest
import torch
from torch import nn

from trigamma.digests import Digests
from trigamma.errors import InputError
from trigamma.models.fast import accelerate
from trigamma.models.load import describe_model, fresh_classifier
from trigamma.models.onnx_operators import OPERATORS
from trigamma.preflight.behaviour import describe_gradients

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore")


class Attending(nn.Module):
    """The steps of a vision transformer."""

    def __init__(self, batch_first=True):
        super().__init__()
        self.patches, self.token = nn.Conv2d(3, 4, 4, 4), nn.Parameter(torch.randn(1, 1, 4))
        self.norm, self.qkv, self.head = nn.LayerNorm(4), nn.Linear(4, 12), nn.Linear(4, 3)
        self.batch_first = batch_first

    def forward(self, x):
        n = x.shape[0]
        x = torch.cat([self.token.expand(n, -1, -1), self.patches(x).flatten(2).transpose(1, 2)], 1)
        if not self.batch_first:
            x = x.transpose(0, 1).reshape(5, n * 4).flip(0).reshape(5, n, 4).transpose(0, 1)
        q, k, v = self.qkv(self.norm(x)).reshape(n, 5, 3, 2, 2).permute(2, 0, 3, 1, 4).unbind(0)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(n, 5, 4)
        return self.head(nn.functional.gelu(x + mixed).mean(1))


class Through(nn.Module):
    def __init__(self, network, before=lambda x: x, after=lambda z: z):
        super().__init__()
        self.network, self.before, self.after = network, before, after

    def forward(self, x):
        return self.after(self.network(self.before(x)))


@pytest.fixture
def export(tmp_path):
    """Exports a network for a fixed batch, or for any, and gives its `model` section."""

    def write(network, form, example, batch=None):
        example, network = (example[: batch or 2],), network.eval()
        free = None if batch else ({0: torch.export.Dim.DYNAMIC},)
        path = tmp_path / ("m.pt2" if form == "pt2" else "m.onnx")
        if form == "pt2":
            torch.export.save(torch.export.export(network, example, dynamic_shapes=free), path)
        elif form == "current":
            torch.onnx.export(network, example, path, dynamic_shapes=free, verbose=False)
        else:
            axes = None if batch else {"x": {0: "n"}}
            options = {"opset_version": 17, "input_names": ["x"], "dynamic_axes": axes}
            torch.onnx.export(network, example, path, dynamo=False, **options)
        return {"architecture": path.name, "normalize": False}

    return write


def assert_same(model, network, pixels, inputs):
    x = inputs.clone().requires_grad_()
    expected = network(x)
    torch.testing.assert_close(torch.tensor(model.score(pixels)), expected, atol=1e-3, rtol=1e-4)
    [slope] = torch.autograd.grad(expected[:, 1].sum(), x)
    for use in (model, accelerate(model, pixels).model):
        [gradient] = torch.autograd.grad(use.logits(x)[:, 1].sum(), x)
        torch.testing.assert_close(gradient, slope, atol=1e-3 * slope.abs().max().item(), rtol=0)


@pytest.mark.parametrize(
    ("form", "batch"), [("current", 1), ("legacy", None), ("legacy", 2), ("pt2", None), ("pt2", 1)]
)
def test_a_saturated_cnn_gives_logits_and_gradients(
    form, batch, export, build, load, pixels, inputs
):
    network = Through(build(), after=lambda z: 1000 * z)
    section = export(Through(network, after=nn.Softmax(1)), form, inputs, batch)
    model = load(**section)
    assert_same(model, network, pixels, inputs)
    assert model.network.route == "whole"


@pytest.mark.parametrize(
    ("form", "batch", "route"),
    [
        ("current", None, "whole"),
        ("legacy", None, "whole"),
        ("pt2", 1, "whole"),
        ("legacy", 1, "batches"),
        ("pt2", 2, "batches"),
    ],
)
def test_a_transformer(form, batch, route, export, load, pixels, inputs):
    torch.manual_seed(0)
    network = Attending(batch_first=route == "whole")
    model = load(**export(network, form, inputs, batch))
    assert_same(model, network, pixels, inputs)
    assert model.network.route == route


@pytest.mark.parametrize("form", ["legacy", "pt2"])
def test_one_sigmoid_among_several_outputs(form, export, build, load, source, pixels, inputs):
    network = build(classes=1)
    wrapped = Through(network, after=lambda z: (z.argmax(1), (900 * z).sigmoid()[:, 0]))
    section = export(wrapped, form, inputs, 1)
    scores = load(**section).score(pixels)
    np.testing.assert_allclose(np.diff(scores), 900 * network(inputs).detach(), atol=1e-3)
    card = describe_model(source(**section))
    assert (card.input.channels, card.input.size, card.trainable) == (3, (8, 8), False)
    with pytest.raises(InputError, match="cannot be trained"):
        fresh_classifier(source(**section), torch.device("cpu"))
    with pytest.raises(InputError, match="takes only 8 × 8"):
        load(**section, input_size=9)


def test_channels_last_bytes(export, build, load, pixels, inputs):
    network = build()
    wrapped = Through(network, before=lambda x: x.permute(0, 3, 1, 2).contiguous().float() / 255)
    section = export(wrapped, "legacy", torch.from_numpy(pixels))
    model = load(architecture=section["architecture"], mean=0, std="1/255")
    np.testing.assert_allclose(model.score(pixels), network(inputs).detach(), atol=1e-5)
    assert model.gives_gradients(pixels)
    with pytest.raises(InputError, match="std: 1/255"):
        load(**section)


@pytest.mark.parametrize("fault", ["uses Tan", "other outputs"])
def test_onnx_runtime_alone_where_torch_cannot_match_it(
    fault, export, build, load, source, pixels, inputs, monkeypatch
):
    network = Through(build(), before=torch.tan if fault == "uses Tan" else torch.sin)
    monkeypatch.setitem(OPERATORS, "Sin", torch.cos)
    section = export(Through(network, after=nn.LogSoftmax(1)), "legacy", inputs, 1)
    model = load(**section)
    assert not model.gives_gradients(pixels)
    assert fault in describe_gradients(None, describe_model(source(**section)).gradient_fault)
    torch.testing.assert_close(accelerate(model, pixels).model(255 * inputs), network(inputs))


def test_external_data_is_digested_and_must_be_there(export, build, source, tmp_path, inputs):
    section = source(**export(build(), "legacy", inputs))
    path, data = tmp_path / "m.onnx", tmp_path / "m.data"
    onnx.save(
        onnx.load(path), path, save_as_external_data=True, location=data.name, size_threshold=0
    )
    before = section.model_dump_json(context=Digests())
    data.write_bytes(data.read_bytes()[::-1])
    assert section.model_dump_json(context=Digests()) != before
    assert str(tmp_path) not in before
    data.unlink()
    with pytest.raises(InputError, match=r"m\.data: put that file beside it"):
        Digests().dump(section)


@pytest.mark.parametrize("name", ["m.onnx", "m.pt2"])
def test_a_broken_file_is_named(name, load, tmp_path):
    (tmp_path / name).write_text("not a model")
    with pytest.raises(InputError, match=name):
        load(architecture=name, normalize=False)


def test_a_program_is_read_as_data(export, build, load, tmp_path, pixels, inputs):
    section = export(build(), "pt2", inputs)
    expected = load(**section).score(pixels)
    with zipfile.ZipFile(tmp_path / "m.pt2") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def edited(old, new):
        assert any(old in content for content in members.values())
        with zipfile.ZipFile(tmp_path / "m.pt2", "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content.replace(old, new))
        return load(**section)

    sample = members["m/data/sample_inputs/model.pt"]
    for old, new in ((sample, b"no pickle"), (b"Symbol(", b"exit("), (b'"cpu"', b'"cuda"')):
        np.testing.assert_array_equal(edited(old, new).score(pixels), expected)
    for old, new, cause in (
        (b'"use_pickle": false', b'"use_pickle": true', "could run code"),
        (b"torch.ops.aten.relu_.default", b"torch.os.getcwd", "not one of torch's tensor"),
        (b"aten.relu_.default", b"aten.from_file.default", "not one of torch's tensor"),
        (b'"as_bool": false', b'"as_bool": true', "training mode"),
    ):
        with pytest.raises(InputError, match=cause):
            edited(old, new)


WINDOW = {"kernel_shape": [3, 2], "strides": [2, 2]}
WEIGHT = np.random.default_rng(0).normal(size=(3, 1, 3, 2)).astype(np.float32)
CHANNELS = np.float32([0.5, 1, 2])
NODES = [
    *((name, [], {}) for name in ("Elu", "Celu", "Selu", "Gelu", "Mish", "Softplus", "HardSwish")),
    *((name, [], {}) for name in ("HardSigmoid", "LeakyRelu", "GlobalMaxPool", "Transpose")),
    ("Conv", [WEIGHT], {"group": 3, "auto_pad": "SAME_UPPER", "strides": [2, 2]}),
    ("Conv", [WEIGHT, CHANNELS], {"group": 3, "pads": [0, 1, 2, 0], "dilations": [2, 1]}),
    ("MaxPool", [], WINDOW | {"auto_pad": "SAME_LOWER"}),
    ("MaxPool", [], WINDOW | {"pads": [1, 0, 1, 0], "ceil_mode": 1}),
    ("AveragePool", [], WINDOW | {"pads": [0, 0, 1, 1]}),
    ("AveragePool", [], WINDOW | {"pads": [1, 1, 1, 1], "count_include_pad": 1}),
    ("BatchNormalization", [CHANNELS] * 4, {"epsilon": 0.1}),
    ("InstanceNormalization", [CHANNELS] * 2, {}),
    ("LRN", [], {"size": 3, "alpha": 0.5}),
    ("PRelu", [CHANNELS.reshape(3, 1, 1)], {}),
    ("Clip", [None, np.float32(0.2)], {}),
    ("Pad", [[0, 0, 1, 2, 0, 0, 0, 1], np.float32(3)], {}),
    ("Pad", [[1, 2], None, [-1]], {"mode": "reflect"}),
    ("Slice", [[-1, 1], [-(2**63), 2**63 - 1], [1, -1], [-1, 2]], {}),
    ("Gather", [[-1, 0]], {"axis": 2}),
    ("Resize", [None, np.float32([1, 1, 2, 2])], {"mode": "linear"}),
    ("ReduceL2", [[1, -1]], {"keepdims": 0}),
    ("Reshape", [[0, 0, -1]], {}),
    ("Unsqueeze", [[-1, 1]], {}),
    ("Tile", [[1, 2, 1, 1]], {}),
]


@pytest.mark.parametrize(("operator", "constants", "attributes"), NODES)
def test_operators_match_onnx_runtime(operator, constants, attributes, load, tmp_path, inputs):
    make = onnx.helper
    given = {f"c{i}": value for i, value in enumerate(constants) if value is not None}
    names = ["x", *(f"c{i}" if f"c{i}" in given else "" for i in range(len(constants)))]
    graph = make.make_graph(
        [make.make_node(operator, names, ["y"], **attributes)],
        operator,
        [make.make_tensor_value_info("x", 1, ["n", 3, 8, 8])],
        [make.make_tensor_value_info("y", 1, None)],
        [onnx.numpy_helper.from_array(np.array(value), name) for name, value in given.items()],
    )
    model = make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 20)])
    onnx.save(model, tmp_path / "m.onnx")
    x = 8 * inputs - 4
    [expected] = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"x": x.numpy()})
    [output] = load(architecture="m.onnx", normalize=False).network.graph(x)
    np.testing.assert_allclose(output, expected, atol=1e-5)
