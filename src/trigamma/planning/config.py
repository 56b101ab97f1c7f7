"""A whole config file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import Field, ValidationError
from snakemake.utils import update_config

from trigamma.config.fields import Effort, Text
from trigamma.config.reading import explain, read_yaml
from trigamma.errors import InputError
from trigamma.evaluation import Evaluation
from trigamma.report.settings import ReportSettings, Thresholds


class Config(Evaluation):
    """What to test, where to put the results, and how to report them."""

    output: Text = Field("", description="The results folder. Default: results/ and the name.")
    report: ReportSettings = Field(default_factory=dict, validate_default=True)
    thresholds: Thresholds = Field(default_factory=dict, validate_default=True)

    @property
    def evaluation(self) -> Evaluation:
        """Without the settings that change no score."""
        return Evaluation.model_construct(**{k: getattr(self, k) for k in Evaluation.model_fields})


def parse_config(given: dict[str, Any], base: Path, where: object = "config") -> Config:
    """Validate a mapping whose relative paths start at `base`. `output` comes back absolute."""
    effort = given.get("effort")
    context = {"base": base, "effort": effort if effort in get_args(Effort) else "standard"}
    try:
        config = Config.model_validate(given, context=context)
    except ValidationError as error:
        raise explain(error, where) from None
    if config.retest:
        raise InputError(f"{where}:\n  retest: unknown key here; it belongs to a hardening measure")
    folder = re.sub(r"[^\w.+-]+", "-", config.model.label).strip("-.") or "model"
    output = (base / Path(config.output or f"results/{folder}").expanduser()).resolve()
    if re.search("[{}]", str(output)):
        raise InputError(f"{where}: output: Snakemake cannot write to a path with braces: {output}")
    for split in (config.data.test, config.data.train, config.data.incremental):
        if split and (output.is_relative_to(split.path) or split.path.is_relative_to(output)):
            raise InputError(
                f"{where}: output: {output} overlaps the data at {split.path}; "
                "give the results a folder of their own"
            )
    return config.model_copy(update={"output": str(output)})


def _with_switches(given: Any) -> Any:
    """Inside a mapping, Snakemake's `--config` leaves `true` and `false` as text."""
    if isinstance(given, dict):
        return {key: _with_switches(value) for key, value in given.items()}
    return given == "true" if given in ("true", "false") else given


def load_config(files: Sequence[Path], overrides: dict[str, Any] | None = None) -> Config:
    """Config files, each merged over the one before. Relative paths start at the first."""
    given: dict[str, Any] = {}
    for part in [*map(read_yaml, files), _with_switches(overrides or {})]:
        update_config(given, part)
    return parse_config(given, files[0].absolute().parent, files[0])
