"""Which of a folder's tables hold a model's answers."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from trigamma import layout
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.tables import Table

OF_COPIES = (layout.CONTROL_PREDICTIONS, layout.POISONED_PREDICTIONS)
WHOLE_TEST_SET = (layout.PREDICTIONS, *OF_COPIES)
WITH_IMAGES = (
    layout.PAIRS,
    layout.CURVE,
    layout.TRIGGER_SET,
    layout.MUTANTS,
    layout.CONTROL_MUTANTS,
)


def is_one_of(file: str, *patterns: str) -> bool:
    """Whether a table's path has one of the patterns in `layout`."""
    stars = defaultdict[str, str](lambda: "*")
    return any(PurePath("/", file).match(f"/{p.format_map(stars)}") for p in patterns)


def verdict_tables(folder: Folder, findings: Findings) -> Iterator[tuple[str, Table]]:
    """Each table of a model's answers to test images, or to images made from them.

    They are known by their names, since a table could drop a column to escape its checks.
    """
    for file in folder.record["files"]:
        if is_one_of(file, *WHOLE_TEST_SET, *WITH_IMAGES, layout.TRANSFER):
            table = Table.of({})
            with findings.reading(folder.place(file)):
                table = folder.table(file)
            if len(table):
                yield file, table
