"""The commands, and how a fault that the user can mend is shown."""

import gc

import typer

from trigamma.cli.audit import compare, verify
from trigamma.cli.check import check
from trigamma.cli.init import init
from trigamma.cli.run import run
from trigamma.execution.causes import stopping_on_bad_input

FOR_SNAKEMAKE = {"allow_extra_args": True, "ignore_unknown_options": True}

app = typer.Typer(
    help="Test an image classifier's robustness to T/SAIAS 001—2024.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command(context_settings=FOR_SNAKEMAKE)(check)
app.command(context_settings=FOR_SNAKEMAKE)(run)
app.command()(verify)
app.command()(compare)


def main() -> None:
    """Exit with status 2 on bad input, and 1 where a job failed."""
    # Imports and plans make many objects and little garbage. Python's 700 has them swept often.
    gc.set_threshold(100_000)
    with stopping_on_bad_input():
        app(prog_name="trigamma")
