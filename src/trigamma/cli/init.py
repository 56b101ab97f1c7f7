"""`trigamma init`."""

import json
import os
import shutil
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from trigamma import bundled
from trigamma.errors import InputError


def init(
    config: Annotated[Path, typer.Argument(help="The file to write.")] = Path("trigamma.yaml"),
    model: Annotated[
        str, Option(help="FILE.py:callable, timm:NAME, hf:REPO, FILE.onnx and so on.")
    ] = "",
    weights: Annotated[str, Option(help="The checkpoint.")] = "",
    test: Annotated[str, Option("--test", "--data", help="The test images.")] = "",
    train: Annotated[str, Option(help="The training images, if you have them.")] = "",
    classes: Annotated[str, Option(help="Names in the order of the outputs: cat,dog")] = "",
    argument: Annotated[
        list[str] | None, Option(help="KEY=VALUE for the architecture. May be repeated.")
    ] = None,
    input_size: Annotated[int | None, Option(help="The side of the model's input.")] = None,
    example: Annotated[bool, Option("--example", help="Copy the embedded example.")] = False,
) -> None:
    """Write a commented config for a model and its data, proposing a normalisation."""
    if config.exists():
        raise InputError(f"{config} exists already; name another file, or remove it")
    if example:
        text = _example(config.parent)
    elif model and test:
        pairs = (pair.partition("=") for pair in argument or [])
        given = {
            "model": {
                "architecture": model,
                "arguments": {key: _value(value) for key, _, value in pairs},
                "weights": weights,
                "input_size": input_size,
            },
            "data": {
                "test": test,
                "train": train,
                "classes": [name.strip() for name in classes.split(",") if name.strip()],
            },
        }
        text = _propose({name: _stated(part) for name, part in given.items()}, config.parent)
    else:
        raise InputError("give --model and --test, or --example")
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(text, encoding="utf-8")
    print(f"Wrote {config}. Next: trigamma check {config}, then trigamma run {config}")


def _example(folder: Path) -> str:
    copy = folder / "trigamma-example"
    if copy.exists():
        raise InputError(f"{copy} exists already; remove it, or work in another folder")
    shutil.copytree(bundled.ROOT / "resources", copy, ignore=shutil.ignore_patterns("__pycache__"))
    text = bundled.EXAMPLE.read_text(encoding="utf-8")
    return text.replace("../resources", copy.name).replace("../results", "results")


def _propose(given: dict[str, dict[str, Any]], folder: Path) -> str:
    import jinja2

    from trigamma.planning.config import parse_config
    from trigamma.preflight.normalisation import try_normalisations

    raw = given | {"model": given["model"] | {"normalize": False}}
    config = parse_config(raw, Path.cwd(), "the options")
    trials = try_normalisations(config.model.source, config.data)
    for trial in trials:
        print(f"{trial.accuracy:6.1%}  {trial.name}")
    for section in given.values():
        for key in section.keys() & {"architecture", "weights", "test", "train"}:
            section[key] = _seen_from(folder, section[key])
    given["model"] |= trials[0].settings
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), trim_blocks=True)
    # JSON is YAML, and quotes whatever a path or a name holds.
    pages.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False)
    return pages.get_template("config.yaml.jinja").render(given, trials=trials) + "\n"


def _seen_from(folder: Path, written: str) -> str:
    """Paths on the command line start here, and those in a config start at its folder."""
    prefix = "hf:" if written.startswith("hf:") else ""
    path, colon, name = written.removeprefix(prefix).rpartition(":")
    if not path.endswith(".py"):
        path, colon, name = written.removeprefix(prefix), "", ""
    if Path(path).is_absolute() or not Path(path).exists():
        return written
    return f"{prefix}{os.path.relpath(Path(path).absolute(), folder.resolve())}{colon}{name}"


def _stated(section: Any) -> dict[str, Any]:
    return {key: value for key, value in section.items() if value}


def _value(text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text
