"""The forms that `model.architecture` takes, and a digest of each. Nothing here imports torch."""

import importlib.util
import sysconfig
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationInfo

from trigamma import references
from trigamma.config.fields import existing, is_stored, locate, locate_code
from trigamma.digests import Digests, digest_json, installed_version, module_files
from trigamma.errors import InputError

FORMS = (
    "FILE.py:callable, module:callable, timm:NAME, torchvision:NAME, hf:REPO, hf:FOLDER, "
    "FILE.onnx or FILE.pt2"
)
Kind = Literal["code", "timm", "torchvision", "hf", "onnx", "pt2"]
LIBRARY_KINDS: dict[str, Kind] = {"timm": "timm", "torchvision": "torchvision", "hf": "hf"}
FILE_KINDS: dict[str, Kind] = {".onnx": "onnx", ".pt2": "pt2"}
LIBRARIES = {
    "timm": ["timm"],
    "torchvision": ["torchvision"],
    "hf": ["transformers"],
    "onnx": ["onnxruntime"],
}


class Form(NamedTuple):
    """An architecture's kind, and its name or path without the prefix."""

    kind: Kind
    name: str

    @property
    def exported(self) -> bool:
        """Whether one file holds both the graph and the weights."""
        return self.kind in FILE_KINDS.values()

    @property
    def names_weights(self) -> bool:
        """Whether the name alone says which weights are meant."""
        if self.kind in ("timm", "torchvision"):
            return "." in self.name or "/" in self.name
        return self.kind != "code"


def form_of(architecture: str) -> Form:
    """Take an architecture apart."""
    prefix, _, name = architecture.partition(":")
    if name and prefix in LIBRARY_KINDS:
        return Form(LIBRARY_KINDS[prefix], name.removeprefix("hf-hub:"))
    return Form(FILE_KINDS.get(Path(architecture).suffix.lower(), "code"), architecture)


def locate_architecture(architecture: str, info: ValidationInfo) -> str:
    """The architecture with any file or folder in it made absolute."""
    form = form_of(architecture)
    if form.exported:
        # A link's target may have another suffix, as in the Hugging Face cache.
        existing(architecture, info)
        return str(locate(Path(architecture).parent, info) / Path(architecture).name)
    if form.kind == "hf":
        is_path = form.name.startswith((".", "~", "/")) or form.name.count("/") > 1
        if is_path or locate(form.name, info).exists():
            folder = existing(form.name, info)
            if not (is_stored(info) or (folder / "config.json").is_file()):
                raise ValueError(f"{folder} has no config.json: name what `save_pretrained` wrote")
            return f"hf:{folder}"
    if form.kind != "code":
        return architecture
    if ":" not in architecture:
        raise ValueError(f"'{architecture}' should be one of {FORMS}")
    return locate_code(architecture, info)


def digest_architecture(form: Form, digests: Digests) -> str:
    """What stands for the architecture when reruns are decided, wherever its files lie."""
    versions = [f"{name}=={installed_version(name)}" for name in LIBRARIES.get(form.kind, [])]
    if form.kind == "code":
        location, name = references.split(form.name)
        is_file = location.endswith(".py")
        return f"{name}@{digests.code(Path(location)) if is_file else _module(location, digests)}"
    path = Path(form.name)
    if not path.is_absolute():
        return " ".join([f"{form.kind}:{form.name}", *versions])
    files = [path, *(_external_data(path) if form.kind == "onnx" else [])]
    return " ".join([f"{form.kind}@{digest_json([digests.path(f) for f in files])}", *versions])


def _module(module: str, digests: Digests) -> str:
    # Asking for a submodule would import its parents.
    package = module.partition(".")[0]
    spec = importlib.util.find_spec(package)
    if spec is None:
        raise InputError(
            f"model.architecture: no module called '{package}' is installed. "
            "For a file, write FILE.py:callable"
        )
    places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
    if not places[0].is_relative_to(sysconfig.get_path("purelib")):
        roots = [place.parent for place in places]
        files = [file for root in roots for file in module_files(root, module)]
        return digest_json([module, [digests.code(file, *roots) for file in files]])
    # Following imports from here would parse every installed library that this one uses.
    files = [f for p in places for f in (sorted(p.rglob("*.py")) if p.is_dir() else [p])]
    return digest_json([module, [digests.path(file) for file in files]])


def _external_data(path: Path) -> list[Path]:
    from trigamma.config.onnx_file import external_files

    return external_files(path)
