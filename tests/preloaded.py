"""What the process behind tests/forking.py does once. It must compute nothing with torch."""

import pkgutil
from importlib import import_module
from pathlib import Path

from trigamma import steps
from trigamma.digests import Digests
from trigamma.planning.config import Config

MODULES = [
    "matplotlib.backends.backend_agg",
    "matplotlib.figure",
    "matplotlib.style",
    "fontTools.subset",
    "pandas",
    "pyarrow.dataset",
    "pyarrow.pandas_compat",
    "pytest",
    "sklearn.metrics",
    "snakemake.cli",
    "tests.forking",
    "trigamma.audit.verify",
    "trigamma.cli.app",
    "trigamma.cli.workflow",
    "trigamma.execution.runner",
    "trigamma.execution.session",
    "trigamma.models.gpus",
    "trigamma.models.load",
]

for name in MODULES:
    import_module(name)
digests = Digests()
for step in pkgutil.iter_modules(steps.__path__):
    digests.code(Path(import_module(f"{steps.__name__}.{step.name}").__file__))
Config.model_rebuild()
