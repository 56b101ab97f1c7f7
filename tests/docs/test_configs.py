"""Every config and piece of code that the manual shows is run, on stand-ins for its files."""

import json

import jsonschema
import numpy as np
import pytest
import yaml

from tests.docs import shown, stand_ins
from tests.docs.stand_ins import MODEL, PGD, SMALL, TRAINING
from trigamma.bundled import EXAMPLE, ROOT
from trigamma.planning.config import parse_config

CONFIGS = shown.blocks("yaml") | {
    file.name: file.read_text("utf-8") for file in sorted(ROOT.glob("config/examples/*.yaml"))
}
SCHEMA = json.loads((ROOT / "config/schema.json").read_text("utf-8"))
BRIEF = {
    "adversarial": PGD,
    "poisoning": {"attacks": {"flip": {"method": "label_flip"}}, "repeats": 1},
    "backdoor": {
        "probe": False,
        "scan": {"images": 16},
        "implant": {"badnets": {"method": "badnets"}},
    },
    "coverage": {"mutants": 4, "passes": 16},
    "report": SMALL["report"],
}
"""What a shown section leaves out, in place of its default suite."""
ACTS_ON = {
    "training": ["poisoning"],
    "hardening": ["adversarial", "backdoor"],
    "thresholds": ["adversarial", "poisoning", "backdoor", "coverage"],
}
"""The tests without which a section, shown by itself, would do nothing."""
MOST = {"epochs": 4, "repeats": 2, "passes": 200, "mutants": 20, "images": 16}
OFFLINE = {
    "timm:resnet18.a1_in1k": MODEL,
    "hf:facebook/detr-resnet-50": MODEL
    | {"architecture": "nets.py:Detector", "weights": "detector.pth"},
    "torchvision:CIFAR10": {"dataset": "torchvision:ImageFolder", "split": "all"},
    "cuda": {"device": "cpu"},
}
"""The keys that take the place of a download or a GPU."""


def completed(given):
    """A whole config, with what the manual leaves to the reader."""
    needed = [] if "model" in given else [n for key in given for n in ACTS_ON.get(key, [])]
    config = SMALL | {name: BRIEF[name] for name in needed} | given
    config |= {name: BRIEF[name] | given[name] for name in BRIEF if given.get(name)}
    if "data" not in given:
        config = {"training": TRAINING} | config | {"data": SMALL["data"] | {"train": "train.npz"}}
    if "model" not in given and "classes" in config["data"]:
        config["model"] = MODEL | {"arguments": {"classes": len(config["data"]["classes"])}}
    return config | {"output": "out"}


def runnable(node):
    """Offline, on a CPU, and within seconds."""
    if not isinstance(node, dict):
        return node
    node = {key: runnable(value) for key, value in node.items()}
    node |= {key: min(node[key], most) for key, most in MOST.items() if key in node}
    for value in list(node.values()):
        node |= OFFLINE.get(str(value), {})
    return node


@pytest.mark.parametrize("text", shown.cases(CONFIGS))
def test_a_config_is_valid_as_shown_and_runs(text, new_reader):
    config = completed(yaml.safe_load(text))
    user = new_reader(config["model"].get("arguments", {}).get("classes", 4), ".xlsx" in text)
    parse_config(config, user.folder)
    jsonschema.validate(json.loads(json.dumps(config, default=str)), SCHEMA)

    user.config.write_text(yaml.safe_dump(runnable(config)))
    done = user.trigamma("run", user.config, check=False)
    assert done.returncode in ((0, 3) if "thresholds" in config else (0,)), done.stderr
    tests = ("adversarial", "poisoning", "backdoor", "coverage", "hardening")
    assert [name for name in tests if bool(config.get(name)) != bool(user.summary()[name])] == []


def test_the_example_is_planned_with_every_test(workspace):
    """deployment/test_manual.py runs it."""
    jsonschema.validate(yaml.safe_load(EXAMPLE.read_text("utf-8")), SCHEMA)
    planned = workspace.trigamma("run", EXAMPLE, "--dry-run", "--forceall").stdout
    for rule in ("craft_pairs", "train_poisoned", "train_implant", "scan_model", "write_report"):
        assert f"rule {rule}:" in planned


@pytest.mark.parametrize("code", shown.cases(shown.blocks("python")))
def test_python_code_runs(code, new_reader):
    """What it only defines is run by the config that names it."""
    model = stand_ins.trained(new_reader().folder, 4)
    images, labels = stand_ins.tinted(8, 4, 1)
    scope = {"model": model if "Classifier" in code else model.network, "labels": labels}
    scope |= {"images": images, "pixels": images, "rng": np.random.default_rng(0)}
    given = set(scope)
    exec(code, scope)
    assert scope.keys() - given - {"__builtins__"}
    if "result" in scope:
        assert scope["result"].images.shape == images.shape
        assert scope["result"].correct.any()


@pytest.mark.parametrize("snakefile", shown.cases(shown.blocks("snakemake")))
def test_the_workflow_is_a_module(snakefile, workspace):
    (workspace.folder / "Snakefile").write_text(snakefile)
    # The second run has no launcher, as is the case for a module or a cluster's job.
    for samples, workspace.forks in ((100, True), (30, False)):
        workspace.configure(adversarial=PGD | {"samples": samples})
        workspace.call("snakemake", "--cores", "2", "robustness_all")
        assert workspace.summary()["adversarial"]["attacks"]["pgd"]["attempts"] == samples
