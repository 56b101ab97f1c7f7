"""Calling Snakemake on the bundled workflow."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from snakemake import cli
from snakemake.exceptions import CliException, WorkflowError
from snakemake.logging import logger

from trigamma import bundled
from trigamma.cli.terminal import Brief
from trigamma.errors import InputError
from trigamma.planning.config import load_config

NOT_RUNNING = ("dryrun", "dag", "rulegraph", "filegraph", "summary", "report", "lint", "list_rules")


class Call:
    """Snakemake's options for a config file, and the config after any `--config KEY=VALUE`."""

    def __init__(self, file: Path, cores: str, options: Sequence[str]) -> None:
        ours = [
            *("--snakefile", str(bundled.SNAKEFILE), "--configfile", str(file.absolute())),
            *("--workflow-profile", str(bundled.PROFILES / "default"), "--cores", cores),
        ]
        try:
            self._parser, self._given = cli.parse_args([*ours, *_with_bundled_profile(options)])
            overrides = cli.parse_config(self._given.config)
        except (CliException, WorkflowError, ValueError) as error:
            raise InputError(str(error)) from None
        if list(map(Path, self._given.configfile)) != [file.absolute()]:
            raise InputError("name one config file, before the options; --configfile is not needed")
        self.config = load_config([file], overrides)

    @property
    def is_dry(self) -> bool:
        """Whether the options ask Snakemake for something other than running the jobs."""
        return any(getattr(self._given, name) for name in NOT_RUNNING)

    def make(self, *targets: Path) -> None:
        """Run Snakemake in this process, and exit with status 1 if it fails."""
        if not self.is_dry and not self._given.verbose:
            logger.addFilter(Brief(Path(self.config.output)))
        self._given.targets = [*map(str, targets), *self._given.targets]
        if not cli.args_to_api(self._given, self._parser):
            raise SystemExit(1)


def _with_bundled_profile(options: Sequence[str]) -> list[str]:
    """`--profile` may name one of the bundled profiles, such as `slurm`."""
    words = [w for o in options for w in (o.split("=", 1) if o.startswith("--profile=") else [o])]
    for index, (option, name) in enumerate(itertools.pairwise(words)):
        if option == "--profile" and not Path(name).exists() and (bundled.PROFILES / name).exists():
            words[index + 1] = str(bundled.PROFILES / name)
    return words
