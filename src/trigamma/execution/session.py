"""What happens round the jobs of one run."""

import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from trigamma import layout
from trigamma.digests import digest_file
from trigamma.errors import InputError
from trigamma.execution import causes, launcher, lock
from trigamma.planning.plan import Plan
from trigamma.planning.report import check_report
from trigamma.tables import read_record

LIBRARIES = {
    "timm": ["timm"],
    "torchvision": ["torchvision"],
    "hf": ["transformers.modeling_utils", "transformers.image_processing_utils"],
}
_held: list[TextIO] = []
"""Open until the process ends, however it ends."""


def begin(plan: Plan, due: Collection[str], local: bool) -> None:
    """Before the jobs that will write the files in `due`."""
    check_report(plan.config)
    _spare_the_users_files(plan, due)
    _held.append(lock.claim(plan.root))
    causes.forget(plan.root)
    # If this run fails, the last one's scores and report must not be taken for its own.
    if plan.path(layout.REPORT_INDEX) in due:
        _withdraw(plan, due)
    if local:
        jobs = [job for table, (_, job) in plan.whole().items() if table in due]
        modules = {f"trigamma.steps.{job.step}" for job in jobs}
        if any("torch" in job.libraries for job in jobs):
            kind = plan.config.model.form.kind
            modules |= {"trigamma.models.load", *LIBRARIES.get(kind, [])}
        launcher.start(sorted(modules))
    for table, (owner, _) in plan.whole().items():
        if table in due:
            owner.describe(table)
    plan.remember_digests()


def _withdraw(plan: Plan, due: Collection[str]) -> None:
    """Remove what the last run concluded. A report that was edited or signed is the user's."""
    index, written = plan.root / layout.REPORT_INDEX, {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        written = read_record(index)["files"]
    for name, digest in written.items():
        file = plan.root / name
        if file.parent == index.parent and file.exists() and digest_file(file) == digest:
            file.unlink()
    for file in filter(Path.exists, map(Path, plan.reports)):
        kept = file.rename(file.with_stem(f"{file.stem}.edited-{digest_file(file)[:8]}"))
        print(
            f"{file} is not as the last run wrote it, and is kept as {kept.name}", file=sys.stderr
        )
    scores = [layout.SCORES, layout.SUMMARY] if plan.path(layout.SCORES) in due else []
    for name in (layout.REPORT_INDEX, *scores):
        (plan.root / name).unlink(missing_ok=True)


def _spare_the_users_files(plan: Plan, due: Collection[str]) -> None:
    """Snakemake removes whatever lies where a job is to write."""
    used = any((plan.root / mark).exists() for mark in (layout.RUN_LOCK, layout.CARD))
    theirs = [] if used else [file for file in due if Path(file).exists()]
    theirs += [str(model.weights) for model in plan.models if str(model.weights) in due]
    if theirs:
        raise InputError(
            f"the run would replace {theirs[0]}, which is yours; move it, or choose another "
            "`output`"
        )
