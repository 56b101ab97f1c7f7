"""Calling Snakemake on the bundled workflow."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trigamma import bundled
from trigamma.errors import InputError

if TYPE_CHECKING:
    from trigamma.planning.config import Config

ConfigFile = Annotated[Path, typer.Argument(help="The YAML file that names the model and data.")]
Cores = Annotated[str, typer.Option("--cores", "-c", help="How many to use, or `all`.")]
NOT_RUNNING = ("dryrun", "dag", "rulegraph", "filegraph", "summary", "report", "lint", "list_rules")


def read_config(file: Path, options: Sequence[str]) -> "Config":
    """The config as Snakemake will see it, after any `--config KEY=VALUE`."""
    from snakemake.cli import get_argument_parser, parse_config

    from trigamma.planning.config import load_config

    given = get_argument_parser().parse_args(options)
    if given.configfile:
        raise InputError("name one config file, before the options; --configfile is not needed")
    return load_config([file], parse_config(given.config))


def is_dry(options: Sequence[str]) -> bool:
    """Whether the options ask Snakemake for something other than running the jobs."""
    from snakemake.cli import get_argument_parser

    given = vars(get_argument_parser().parse_args(options))
    return any(given[name] for name in NOT_RUNNING)


def call(file: Path, output: Path, cores: str, options: Sequence[str], *targets: str) -> None:
    """Run Snakemake in this process, and leave with its status if it fails."""
    from snakemake.cli import main
    from snakemake.logging import logger

    from trigamma.cli.terminal import Brief

    if not is_dry(options) and "--verbose" not in options:
        logger.addFilter(Brief(output))
    try:
        main(
            [
                *targets,
                *("--snakefile", str(bundled.SNAKEFILE), "--configfile", str(file.absolute())),
                *("--workflow-profile", str(bundled.PROFILES / "default"), "--cores", cores),
                *_with_bundled_profile(options),
            ]
        )
    except SystemExit as leaving:
        if leaving.code:
            raise


def _with_bundled_profile(options: Sequence[str]) -> list[str]:
    """`--profile` may name one of the bundled profiles, such as `slurm`."""
    words = [w for o in options for w in (o.split("=", 1) if o.startswith("--profile=") else [o])]
    for index, (option, name) in enumerate(itertools.pairwise(words)):
        if option == "--profile" and not Path(name).exists() and (bundled.PROFILES / name).exists():
            words[index + 1] = str(bundled.PROFILES / name)
    return words
