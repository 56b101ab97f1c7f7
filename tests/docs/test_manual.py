"""What the README and docs/ show is run, or checked against the code."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import typer
import yaml
from safetensors.torch import load_file
from snakemake.cli import get_argument_parser

from tests import workspaces
from tests.docs import reference
from trigamma import layout, references
from trigamma.bundled import ROOT
from trigamma.cli.app import app
from trigamma.config import architecture, data, fields
from trigamma.planning.config import parse_config

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLES = [ROOT / "config/config.yaml", *sorted(ROOT.glob("config/examples/*.yaml"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(
                f"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
            )
        )
    ]


def test_the_generated_pages_are_current():
    stale = [
        path.name for path, text in reference.files().items() if path.read_text("utf-8") != text
    ]
    assert not stale, "run `python -m tests.docs.reference`"


@pytest.fixture
def any_file_exists(tmp_path, monkeypatch):
    """The files that a config names are made, empty, when it looks for them."""
    locate = fields.locate

    def make(path, info):
        found = locate(path, info)
        if not found.exists() and found.is_relative_to(tmp_path):
            found.parent.mkdir(parents=True, exist_ok=True)
            found.touch() if found.suffix else found.mkdir()
            if found.is_dir():
                (found / "config.json").touch()
        return found

    monkeypatch.setattr(fields, "locate", make)
    monkeypatch.setattr(data, "locate", locate)
    monkeypatch.setattr(architecture, "locate", locate)
    return tmp_path


@pytest.mark.parametrize(
    "text", [*blocks("yaml"), *(pytest.param(f.read_text("utf-8"), id=f.name) for f in EXAMPLES)]
)
def test_a_config_is_valid(text, any_file_exists):
    given = yaml.safe_load(text)
    base = {key: workspaces.BASE[key] for key in ("model", "data")}
    if "architecture" not in given.get("model", {}):
        given["model"] = base["model"] | given.get("model", {})
    given["data"] = base["data"] | given.get("data", {})
    given = {"training": workspaces.TRAINING} | given
    folder = any_file_exists / "config"
    folder.mkdir()
    for page in PAGES:
        # A page that defines a method says which file to save it as.
        pattern = r"as `(\w+\.py)`[^`]*```python\n(.*?)```"
        for name, code in re.findall(pattern, page.read_text("utf-8"), re.DOTALL):
            (folder / name).write_text(code, "utf-8")
    parse_config(given, folder)
    schema = json.loads((ROOT / "config/schema.json").read_text("utf-8"))
    jsonschema.validate(json.loads(json.dumps(given, default=str)), schema)


@pytest.mark.parametrize("block", blocks("sh"))
def test_commands_and_their_options_exist(block):
    for line in block.replace("\\\n", " ").splitlines():
        match shlex.split(line, comments=True):
            case [program, name, *arguments] if Path(program).name == "trigamma":
                command = typer.main.get_command(app).commands[name]
                context = command.make_context(name, arguments, resilient_parsing=False)
                get_argument_parser().parse_args(context.args)
            case ["snakemake", *arguments]:
                get_argument_parser().parse_args(arguments)
            case ["make", *arguments]:
                subprocess.run(
                    ["make", "-n", *arguments], cwd=ROOT, check=True, capture_output=True
                )
            case [_, "-m", module, *_] if module.startswith("benchmarks"):
                assert (ROOT / f"{module.replace('.', '/')}.py").exists()


def test_the_python_example_runs(delivery):
    code = re.search("```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)
    network = references.load(f"{delivery / 'net.py'}:net")()
    network.load_state_dict(load_file(delivery / "weights.safetensors"))
    arrays = np.load(delivery / "test.npz")
    scope = {"model": network, "images": arrays["x"], "labels": arrays["y"]}
    exec(code[1], scope)
    assert 0 < scope["result"].resistance < 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    paths = re.findall(r"`((?:src|tests|benchmarks|validation|deployment|workflow)/[\w./]*)`", text)
    assert [path for path in (*links, *map(ROOT.joinpath, paths)) if not path.exists()] == []


def test_every_table_is_documented():
    manual = (ROOT / "docs/results.md").read_text("utf-8")
    tables = [path for path in vars(layout).values() if str(path).endswith(".parquet")]
    named = (re.sub(r"{(\w+)}", lambda found: found[1].upper(), path) for path in tables)
    assert [path for path in named if path not in manual] == []
