"""Whether the settings that the report states are those that each job was given."""

import re
from typing import Any

from pydantic_core import to_jsonable_python

from trigamma import layout
from trigamma.audit.differences import ABSENT, differences
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.evaluation import Evaluation
from trigamma.planning.plan import STAGES
from trigamma.tables import read_record

LOCATED = re.compile("[0-9a-f]{40}|==|^torchvision:")
"""What stands in a stamp for a file, a commit or a library."""


def check_settings(folder: Folder, config: Evaluation, findings: Findings) -> None:
    """Plan the jobs again, and compare each with the stamp of its table."""
    stated = {layout.SCORES: {"config": folder.record["facts"]["config"]}}
    for job in (job for stage in STAGES for job in stage.jobs(config)):
        if job.table in folder.record["files"]:
            given = to_jsonable_python(job.settings)
            # Its other settings are constants of the version that planned it.
            stated[job.table] = {
                k: v for k, v in given.items() if isinstance(v, dict) or k == "seed"
            }
        elif folder.same_code or (folder.root / job.table).exists():
            findings.fault(folder.place(job.table), "is called for, but the scores leave it out")
    for table, settings in stated.items():
        with findings.reading(folder.place(table)):
            stamped = read_record(folder.root / table)["stamp"]["settings"]
            for key, used, claimed in differences(stamped, settings):
                if ABSENT not in (used, claimed) and not _stands_for(key, used, claimed):
                    what = f"was made with {key} = {used}, but the settings say {claimed}"
                    findings.fault(folder.place(table), what)


def _stands_for(key: str, stamped: Any, plain: Any) -> bool:
    if key.endswith(".method"):
        return str(stamped).partition("@")[0] == str(plain).rpartition(":")[2]
    return key.endswith("image_folder") or bool(LOCATED.search(str(stamped)))
