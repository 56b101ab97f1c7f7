"""`trigamma check`."""

import math
from collections import Counter
from datetime import timedelta
from pathlib import Path

import typer

from trigamma.cli.options import ConfigFile, Cores

SECONDS_A_JOB = 0.2


def check(context: typer.Context, config: ConfigFile, cores: Cores = "all") -> None:
    """Check the model and data, and list the jobs to come. `run` reuses what this computes."""
    from trigamma import layout
    from trigamma.cli.terminal import show_pairs
    from trigamma.cli.workflow import Call
    from trigamma.planning.plan import Plan
    from trigamma.planning.report import check_report
    from trigamma.results import Results

    call = Call(config, cores, context.args)
    settings = call.config
    check_report(settings)
    results = Results(Path(settings.output))
    # A model that is yet to be trained has no accuracy to check.
    has_accuracy = settings.model.classifies and not settings.model.train
    last = layout.ACCURACY if has_accuracy else layout.PREFLIGHT
    call.make(results.path(last))
    if call.is_dry:
        return
    checked = results.table(layout.PREFLIGHT)
    findings = list(zip(checked["check"], checked["finding"], strict=True))
    if has_accuracy:
        findings.append(("clean accuracy", f"{results.table(last)['accuracy'][0]:.1%}"))
    print()
    show_pairs(findings)

    plan = Plan(settings)
    sizes, due = plan.sizes(), plan.due.values()
    assert sizes
    counts, seconds = Counter(job.step for job in due), Counter[str]()
    for job in due:
        seconds[job.step] += math.ceil(job.work(sizes) * sizes.seconds_per_pass + SECONDS_A_JOB)
    print(f"\n{len(due)} jobs to run. The times are for one job at a time, where no seed is fooled")
    print("early: attacks on a model that is not robust end much sooner.\n")
    rows = [
        (f"{step} × {count}", str(timedelta(0, seconds[step]))) for step, count in counts.items()
    ]
    show_pairs([*rows, ("in all", str(timedelta(0, seconds.total())))])
