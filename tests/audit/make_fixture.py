"""Make an output folder to keep: `python -m tests.audit.make_fixture tests/audit/version-N`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests import workspaces
from tests.audit.forgery import reseal, rewrite
from tests.conftest import deliver
from tests.evaluated import SECTIONS, evaluate

PLAIN = {
    "model": workspaces.BASE["model"] | {"name": "stripes", "version": "1"},
    "data": {"test": "test.npz", "train": "train.npz", "classes": ["rows", "columns", "diagonals"]},
    "adversarial": SECTIONS["adversarial"] | {"transfer": {}},
    "hardening": {"robust": {"method": "adversarial_training", "retest": []}},
    "report": {"languages": ["en"], "formats": ["html"]},
}
KEPT = ("net.py", "weights.safetensors")
"""What the replay needs. The data is left out, as it would be for an auditor."""


def make(target):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        deliver(folder)
        user = evaluate(workspaces.Workspace(folder), **PLAIN)
        shutil.copytree(user.output, target / "out", ignore=shutil.ignore_patterns("logs"))
        for name in KEPT:
            shutil.copy(folder / name, target)

    (target / ".gitattributes").write_text("* -text\n")

    def relative(record):
        record["facts"] = json.loads(json.dumps(record["facts"]).replace(str(folder), ".."))

    for scores in target.rglob("scores.parquet"):
        rewrite(scores, record=relative)
    reseal(target / "out")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
