"""One change at a time: exactly these tables are made again, and equal a run from nothing."""

import copy
import itertools
import os
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from safetensors.torch import load_file, save_file

from tests import workspaces
from tests.workspaces import without_timings

OWN_ATTACK = """from trigamma.adversarial.methods.fgsm import FGSM


class Mine(FGSM):
    def run(self, search):
        rows = search.start()
        search.evaluate(rows, rows.original + 3)  # Brighter.
"""
NETWORK = """import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "library"))
from layers import Activation
from pooling import Pool
""" + workspaces.NETWORK.replace("nn.ReLU", "Activation").replace("nn.MaxPool2d", "Pool")
SECTIONS = {
    "data": {"test": "images", "train": "train.npz"},
    "adversarial": {
        "curve": False,
        "attacks": {
            "pgd": {"method": "pgd", "epsilon": "4/255", "weight": 0.6},
            "mine": {"method": "mine.py:Mine", "weight": 0.4},
        },
    },
    "poisoning": {
        "attacks": {"flip": {"method": "label_flip", "modes": ["retrain"]}},
        "repeats": 1,
    },
    "report": {"languages": ["en"], "formats": ["html"]},
}

REPORT = {"report/report"}
SCORES = REPORT | {"scores"}
ATTACKS = SCORES | {"model/preflight"}
CONTROLS = {f"controls/retrain/{control}-0" for control in ("clean", "shuffled")}
TRAININGS = {f"{run}/training" for run in (*CONTROLS, "poisoning/flip/retrain/0")}
EVERYTHING = {
    *ATTACKS,
    *TRAININGS,
    *(training.replace("/training", "/predictions") for training in TRAININGS),
    *("data/test", "data/train", "poisoning/flip/retrain/poison"),
    *(f"model/{name}" for name in ("card", "predictions", "accuracy", "seeds")),
    *("adversarial/pgd", "adversarial/mine"),
}
TEST_DATA = EVERYTHING - {"model/card", "data/train"} - {f"{run}/training" for run in CONTROLS}


def setting(path, value):
    def change(user):
        *parents, key = path.split(".")
        section = user.sections
        for parent in parents:
            section = section[parent]
        section[key] = value

    return change


def edit(name, old, new):
    def change(user):
        text = (user.folder / name).read_text()
        assert old in text
        (user.folder / name).write_text(text.replace(old, new))

    return change


def both(*changes):
    return lambda user: [change(user) for change in changes]


def weights(*shares):
    names = ("pgd", "mine")
    paths = (f"adversarial.attacks.{name}.weight" for name in names)
    return both(*map(setting, paths, shares))


def remove_attack(user):
    del user.sections["adversarial"]["attacks"]["noise"]


def replace_weights_by_older_file(user):
    path = user.folder / "weights.safetensors"
    state = {key: value.clone() for key, value in load_file(path).items()}
    state["7.bias"][0] += 1
    save_file(state, path)
    os.utime(path, (1e9, 1e9))


def edit_image(user):
    path = user.folder / "images/1/deep/1.png"
    times = path.stat()
    Image.fromarray(np.asarray(Image.open(path))[::-1]).save(path)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def add_image(user):
    Image.fromarray(workspaces.stripes(1, 9)[0][0, ..., 0]).save(
        user.folder / "images/0/deep/x.png"
    )


def use_another_config_file(user):
    user.config_name = "other.yaml"


def use_one_core(user):
    user.cores = 1


NOISE = {"method": "uniform", "weight": 0.1}
PGD, MINE = ATTACKS | {"adversarial/pgd"}, ATTACKS | {"adversarial/mine"}
CASES = {
    "the architecture": (edit("net.py", "Pool(2)", "Pool(3, 2, 1)"), EVERYTHING),
    "a module found through sys.path": (
        edit("library/pooling.py", "MaxPool", "AvgPool"),
        EVERYTHING,
    ),
    "a module that it imports": (edit("layers.py", "ReLU", "LeakyReLU"), EVERYTHING),
    "weights with an older mtime": (replace_weights_by_older_file, EVERYTHING),
    "an image edited": (edit_image, TEST_DATA),
    "an image added": (add_image, TEST_DATA),
    "an image removed": (lambda user: (user.folder / "images/2/deep/2.png").unlink(), TEST_DATA),
    "a budget": (setting("adversarial.attacks.pgd.epsilon", "6/255"), PGD),
    ".snakemake deleted before a change": (
        both(
            lambda user: shutil.rmtree(user.folder / ".snakemake"),
            setting("adversarial.attacks.pgd.steps", 3),
        ),
        PGD,
    ),
    "a weight": (weights(0.7, 0.3), ATTACKS),
    "a description": (setting("data.description", "Stripes"), SCORES),
    "F": (setting("poisoning.metric", "auc"), SCORES),
    "report settings": (setting("report.languages", ["zh"]), REPORT),
    "nothing": (both(), set()),
    "touch on a large file": (lambda user: (user.folder / "train.npz").touch(), set()),
    "another core count": (use_one_core, set()),
    "an attack added": (
        both(weights(0.5, 0.4), setting("adversarial.attacks.noise", NOISE)),
        ATTACKS | {"adversarial/noise"},
    ),
    "an attack removed": (both(weights(0.6, 0.4), remove_attack), ATTACKS),
    "a method's code": (edit("mine.py", "+ 3", "- 3"), MINE),
    "two configs, one output": (
        both(use_another_config_file, setting("adversarial.attacks.mine.epsilon", "2/255")),
        MINE,
    ),
    "a comment in a method": (edit("mine.py", "Brighter", "Darker"), set()),
}
COMPARED = {
    case
    for case, following in itertools.pairwise([*CASES, None])
    if not following or CASES[following][1] - CASES[case][1]
} | {"the architecture", "an image edited"}
"""A table that a change spared must equal a run from nothing before any case makes it again.

The two named cases show that a table which is made again holds nothing stale.
"""


@pytest.fixture(scope="module")
def user(new_workspace):
    """Each case changes the folder that the one before left."""
    user = new_workspace()
    (user.folder / "mine.py").write_text(OWN_ATTACK)
    (user.folder / "net.py").write_text(NETWORK)
    (user.folder / "layers.py").write_text("from torch.nn import ReLU as Activation\n")
    (user.folder / "library").mkdir()
    (user.folder / "library/pooling.py").write_text("from torch.nn import MaxPool2d as Pool\n")
    # Snakemake compares checksums of files under a megabyte, and only times above that.
    np.savez(user.folder / "train.npz", **np.load(user.folder / "train.npz"), z=np.zeros(2**18))
    for index, (image, label) in enumerate(zip(*workspaces.stripes(60, 1), strict=True)):
        (user.folder / f"images/{label}/deep").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(user.folder / f"images/{label}/deep/{index}.png")
    user.sections, user.cores = copy.deepcopy(SECTIONS), 2
    user.run(**user.sections)
    return user


def tables(output):
    files = output.rglob("*.parquet")
    return {file.relative_to(output).with_suffix("").as_posix(): file for file in files}


def contents(output):
    found = {name: pq.read_table(file) for name, file in tables(output).items() if name != "scores"}
    return found | {"scores": without_timings((output / "summary.json").read_text("utf-8"))}


@pytest.mark.parametrize("case", CASES)
def test_a_change_reruns_what_it_must_and_no_more(case, user, tmp_path):
    change, expected = CASES[case]
    before = {name: file.stat().st_mtime_ns for name, file in tables(user.output).items()}
    change(user)
    user.configure(**user.sections).snakemake(cores=user.cores)
    after = {name: file.stat().st_mtime_ns for name, file in tables(user.output).items()}
    assert {name for name in after if after[name] != before.get(name)} == expected

    if case in COMPARED:
        user.configure(**user.sections, output=str(tmp_path)).snakemake()
        found = contents(user.output)
        assert [name for name, table in contents(tmp_path).items() if table != found[name]] == []
