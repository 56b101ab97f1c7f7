"""The arguments that `run` and `check` share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ConfigFile = Annotated[Path, Argument(help="The YAML file that names the model and data.")]
Cores = Annotated[str, Option("--cores", "-c", help="How many to use, or `all`.")]
