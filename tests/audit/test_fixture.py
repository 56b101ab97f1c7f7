"""A folder in format 1 must open in every later version. Mend the code, never the folder."""

import re
from pathlib import Path

import pyarrow.parquet as pq

from trigamma.audit.compare import Comparison
from trigamma.audit.sources import Sources
from trigamma.audit.verify import verify

KEPT = Path(__file__).with_name("version-1")


def test_it_verifies_with_its_replay():
    found, _ = verify(KEPT / "out", Sources(trusted=True), device="cpu")
    assert (found.faults, found.gaps) == ({}, [])
    assert min(found.counts[key] for key in ("figures", "budgets", "replayed")) > 200


def test_it_compares_with_a_run_of_today(evaluated):
    comparison = Comparison.of([KEPT / "out", evaluated.output])
    assert comparison.names[0] == "stripes 1"
    assert comparison.difference("model.clean_accuracy", 1).shared == 120
    assert comparison.difference("adversarial.attacks.pgd.resistance", 1).shared > 0


def test_it_holds_no_absolute_path():
    for file in KEPT.rglob("*.parquet"):
        table = pq.read_table(file)
        texts = [column.to_pylist() for column in table.columns if column.type == "string"]
        written = f"{pq.read_metadata(file).metadata} {texts}"
        assert not re.search(r"""["' :]/\w""", written), file
