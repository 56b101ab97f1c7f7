"""`trigamma run`."""

from pathlib import Path

import typer

from trigamma.cli.options import ConfigFile, Cores

BELOW_THRESHOLD = 3


def run(context: typer.Context, config: ConfigFile, cores: Cores = "all") -> None:
    """Run the jobs that are missing or out of date. Further options go to Snakemake."""
    from trigamma import layout
    from trigamma.cli.terminal import show_pairs
    from trigamma.cli.workflow import Call
    from trigamma.planning.plan import Plan
    from trigamma.report import verdict
    from trigamma.report.case import Case
    from trigamma.report.compose import headlines
    from trigamma.report.document import Cell, say
    from trigamma.results import Results
    from trigamma.scoring.summary import Summary

    call = Call(config, cores, context.args)
    call.make()
    if call.is_dry:
        return
    settings = call.config
    plan, results = Plan(settings), Results(Path(settings.output))
    if plan.due:
        print("Not every job has run, so there are no scores yet.")
        raise typer.Exit(1)
    summary = Summary.model_validate_json(results.path(layout.SUMMARY).read_bytes())
    rows = headlines(Case(settings.evaluation, summary, results))
    texts = [[say(c.text if isinstance(c, Cell) else c, "en") for c in row] for row in rows]
    print()
    show_pairs([*((name, value) for name, value in texts), ("Report", "\n".join(plan.reports))])
    if conditions := verdict.judge(settings.thresholds, summary):
        print()
        show_pairs(verdict.in_brief(conditions))
        if not verdict.passed(conditions):
            raise typer.Exit(BELOW_THRESHOLD)
