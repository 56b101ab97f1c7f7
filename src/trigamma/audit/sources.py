"""The settings and the models behind a folder, and whether their code may be run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trigamma import trust
from trigamma.audit.folder import Folder
from trigamma.config.model import ModelSource
from trigamma.config.reading import explain, read_yaml
from trigamma.errors import InputError
from trigamma.evaluation import Evaluation

Keys = tuple[str, ...]
"""A place in a config."""
MODEL: Keys = ("model",)
TRUST = "If you trust where the folder came from, add --trust"


@dataclass(frozen=True)
class Sources:
    """What the auditor supplies. It takes the place of the paths that the folder names."""

    config: Path | None = None
    model: str | None = None
    weights: Path | None = None
    trusted: bool = False
    _own: dict[str, Any] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        if self.config:
            self._own.update(read_yaml(self.config))

    def evaluation(self, folder: Folder) -> Evaluation:
        """The stored settings. Of the files that they name, only own methods have to exist."""
        stored = self._with_methods(folder, folder.record["facts"]["config"], ())
        try:
            return Evaluation.model_validate(stored, context={"base": folder.root, "stored": True})
        except ValidationError as error:
            raise explain(error, "the stored settings") from None

    def source(self, folder: Folder, stored: ModelSource, keys: Keys) -> ModelSource:
        """The model at `keys` in the config, with its files as they are found today."""
        given = {name: getattr(stored, name) for name in ModelSource.model_fields}
        supplied, weights = (self.model, self.weights) if keys == MODEL else (None, None)
        own, base = self._at(keys) or {}, Path.cwd()
        if not supplied and self.config and (supplied := own.get("architecture")):
            base = self.config.parent
        if not (supplied or self._trusts(folder)):
            raise InputError(
                f"replaying would load {stored.architecture}, which the folder names, and this "
                "account has not run its config. Supply the model with --config or --model. "
                + TRUST
            )
        if stored.weights:
            theirs = own.get("weights") and self._near_config(own["weights"])
            given["weights"] = Path(weights or theirs or stored.weights).absolute()
        given["architecture"] = supplied or stored.architecture
        try:
            return ModelSource.model_validate(given, context={"base": base})
        except ValidationError as error:
            where = "supply the model's files with --config, or --model and --weights"
            raise explain(error, f"{'.'.join(keys)} ({where})") from None

    def _trusts(self, folder: Folder) -> bool:
        top = Folder(folder.top, folder.top)
        return self.trusted or trust.has_run(top.record["facts"]["config"])

    def _at(self, keys: Keys) -> Any:
        node: Any = self._own
        for key in keys:
            node = {str(k): v for k, v in node.items()}.get(key) if isinstance(node, dict) else None
        return node

    def _near_config(self, path: str) -> Path:
        assert self.config
        return self.config.absolute().parent / Path(path).expanduser()

    def _with_methods(self, folder: Folder, node: Any, keys: Keys) -> Any:
        """Reading the settings of a user's own method imports its file."""
        if isinstance(node, list):
            return [self._with_methods(folder, item, (*keys, "")) for item in node]
        if isinstance(node, dict):
            return {k: self._with_methods(folder, v, (*keys, k)) for k, v in node.items()}
        if keys[-1:] != ("method",) or ":" not in str(node):
            return node
        if isinstance(own := self._at(keys), str):
            return str(self._near_config(own)) if ".py:" in own else own
        if not self._trusts(folder):
            raise InputError(
                f"{'.'.join(keys)} is {node}, which scoring would have to import. Supply it with "
                f"--config. {TRUST}"
            )
        return node
