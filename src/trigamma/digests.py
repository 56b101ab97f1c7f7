"""Content digests of files, folders and code."""

import ast
import hashlib
import json
import os
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from trigamma.errors import InputError

SOURCE_ROOT = Path(__file__).parent.parent
# File systems keep coarse times, so a file this young could change again and look the same.
SETTLED_NS = 2 * 10**9


def digest_json(value: object) -> str:
    """SHA-256 of a value as sorted JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_file(path: Path | str) -> str:
    """SHA-256 of a file, as `sha256sum` prints it."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def installed_version(distribution: str) -> str | None:
    """A library's version without importing it, or None where it is absent."""
    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


class Digests:
    """Digests that are remembered by path, size, mtime and ctime, in `cache` if one is given."""

    def __init__(self, cache: Path | None = None) -> None:
        self._cache = cache
        self._known: dict[str, list[Any]] = (
            json.loads(cache.read_bytes()) if cache and cache.exists() else {}
        )
        self._learnt = False
        self._seen: dict[str, Any] = {}
        self.code_files: set[str] = set()
        """The users' files whose code has been digested."""

    def path(self, path: Path | str) -> str:
        """The digest of a file, or of every name and file under a folder."""
        path = str(path)
        if not Path(path).is_dir():
            return self._recall("file", path, digest_file)
        if path not in self._seen:
            self._seen[path] = digest_json(
                {
                    file[len(path) :]: file[-1] == "/" or self._recall("file", file, digest_file)
                    for file in _files_under(path)
                }
            )
        return self._seen[path]

    def code(self, file: Path, *roots: Path) -> str:
        """The digest of a Python file and all that it imports from under `roots` or beside it.

        Comments, docstrings and layout do not count.
        """
        if (key := f"imports:{file}:{roots}") not in self._seen:
            self._seen[key] = self._with_imports(file, roots)
        return self._seen[key]

    def _with_imports(self, file: Path, roots: tuple[Path, ...]) -> str:
        own = file.is_relative_to(SOURCE_ROOT / "trigamma")
        roots = (SOURCE_ROOT,) if own else (*roots, file.parent)
        found: dict[Path, str] = {}
        waiting = [file]
        while waiting:
            if (current := waiting.pop()) not in found:
                found[current], imports = self._recall("code", str(current), _summarise)
                for level, module in imports:
                    if level:
                        waiting += module_files(current.parents[level - 1], module)
                    elif module.partition(".")[0] == "trigamma":
                        waiting += _own_files(module)
                    elif not own:
                        waiting += [f for root in roots for f in module_files(root, module)]
        if not own:
            self.code_files |= {
                str(f) for f in found if not f.is_relative_to(SOURCE_ROOT / "trigamma")
            }
        return digest_json([found[file], sorted(found.values())])

    def dump(self, settings: object) -> Any:
        """Settings as plain data, with each file and piece of code replaced by its digest."""
        try:
            return to_jsonable_python(settings, context=self)
        except PydanticSerializationError as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, InputError):
                cause = cause.__cause__
            raise cause or error from None

    def save(self) -> None:
        """Keep what was learnt for the next process."""
        if self._cache and self._learnt:
            self._cache.parent.mkdir(parents=True, exist_ok=True)
            partial = self._cache.with_suffix(f".{os.urandom(6).hex()}")
            partial.write_text(json.dumps(self._known))
            partial.replace(self._cache)
            self._learnt = False

    def _recall(self, kind: str, path: str, compute: Callable[[str], Any]) -> Any:
        key = f"{kind}:{path}"
        if key not in self._seen:
            stat = os.stat(path)  # noqa: PTH116 (a Path for each of 50,000 files doubles the cost)
            state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
            known = self._known.get(key)
            self._seen[key] = known[1] if known and known[0] == state else compute(path)
            if (not known or known[0] != state) and time.time_ns() - state[2] > SETTLED_NS:
                self._known[key] = [state, self._seen[key]]
                self._learnt = True
        return self._seen[key]


def module_files(root: Path, module: str) -> list[Path]:
    """The files under `root` that importing `module` would run."""
    files = []
    for part in filter(None, module.split(".")):
        root /= part
        files += [f for f in (root / "__init__.py", root.with_suffix(".py")) if f.is_file()]
    return files


@cache
def _own_files(module: str) -> list[Path]:
    """Without the package's own __init__, which only forwards the Python API."""
    return module_files(SOURCE_ROOT, module)[1:]


def _files_under(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:
        return
    for entry in os.scandir(folder):
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir():
            # An empty folder can name a class.
            yield f"{entry.path}/"
            yield from _files_under(entry.path, (*above, real))
        elif entry.is_file():
            yield entry.path


def _summarise(path: str) -> tuple[str, list[tuple[int, str]]]:
    return _summary(Path(path).read_bytes())


@cache
def _summary(source: bytes) -> tuple[str, list[tuple[int, str]]]:
    """The digest of the statements, and each import's level and name."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except SyntaxError:
        # Importing the file reports this, with the setting that named it.
        return hashlib.sha256(source).hexdigest(), []
    imports: list[tuple[int, str]] = []
    statements: list[ast.AST] = [tree]
    for node in statements:
        statements += [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.expr)]
        match node:
            case ast.Import(names):
                imports += [(0, alias.name) for alias in names]
            case ast.ImportFrom(module, names, level):
                imports += [(level, f"{module or ''}.{alias.name}") for alias in names]
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node):
                del node.body[0]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), imports
