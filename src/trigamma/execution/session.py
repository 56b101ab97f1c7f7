"""What happens round the jobs of one run."""

import subprocess
from collections.abc import Collection
from typing import TextIO

from trigamma import layout
from trigamma.execution import causes, launcher, lock
from trigamma.planning.plan import Plan
from trigamma.planning.report import check_report

LIBRARIES = {
    "timm": ["timm"],
    "torchvision": ["torchvision"],
    "hf": ["transformers.modeling_utils", "transformers.image_processing_utils"],
}
_held: list[TextIO | subprocess.Popen[bytes]] = []
"""Open until the process ends, however it ends."""


def begin(plan: Plan, due: Collection[str], local: bool) -> None:
    """Before the jobs that will write the files in `due`."""
    check_report(plan.config)
    _held.append(lock.claim(plan.root))
    causes.forget(plan.root)
    # If this run fails, the last one's scores and report must not be taken for its own.
    if plan.path(layout.REPORT_INDEX) in due:
        plan.withdraw(scores=plan.path(layout.SCORES) in due)
    if local:
        jobs = [job for table, (_, job) in plan.whole().items() if table in due]
        modules = {f"trigamma.steps.{job.step}" for job in jobs}
        if any("torch" in job.libraries for job in jobs):
            kind = plan.config.model.form.kind
            modules |= {"trigamma.models.load", *LIBRARIES.get(kind, [])}
        _held.append(launcher.start(sorted(modules)))
    for table, (owner, _) in plan.whole().items():
        if table in due:
            owner.describe(table)
    plan.remember_digests()
