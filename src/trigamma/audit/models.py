"""Opening the very model that a folder was made with."""

from __future__ import annotations

import platform
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.audit.sources import MODEL, Keys, Sources
from trigamma.config.model import ModelSource
from trigamma.digests import Digests
from trigamma.errors import InputError
from trigamma.evaluation import Evaluation
from trigamma.steps.subject import Subject

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier

MEND = "supply those with --config, or --model and --weights"


def open_model(
    folder: Folder,
    config: Evaluation,
    sources: Sources,
    findings: Findings,
    device: str,
    keys: Keys,
    trained: Path | None,
) -> Classifier:
    """The model at `keys` in the config, with the folder's `trained` weights if any are given."""
    stored, stamped = config.model.source, reduce(getitem, keys, folder.stamped)
    if keys != MODEL:
        assert config.adversarial
        stored = config.adversarial.transfer[keys[-1]]
    if stamped["revision"]:
        stored = stored.model_copy(update={"revision": stamped["revision"]})
    source = sources.source(folder, stored, keys)
    _check_identity(folder, source, stamped, findings)
    return Subject(source=source, device=device, threads=config.threads).open(trained)


def _check_identity(
    folder: Folder, source: ModelSource, stamped: dict[str, Any], findings: Findings
) -> None:
    found = Digests().dump(source)
    if found["weights"] != stamped["weights"]:
        raise InputError(f"{source.weights} is not the checkpoint that was tested; {MEND}")
    if found["architecture"] == stamped["architecture"]:
        return
    # A library's version follows the space, and the digest of code depends on Python's.
    other_library = found["architecture"].split()[0] == stamped["architecture"].split()[0]
    then, now = folder.record["machine"]["python"], platform.python_version()
    other_python = source.form.kind == "code" and then.split(".")[:2] != now.split(".")[:2]
    if not (other_library or other_python):
        raise InputError(f"{source.architecture} is not the code or file that was tested; {MEND}")
    findings.note("The model was built with other versions of Python or its library.")
