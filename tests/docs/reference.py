"""The pages that follow from the settings classes. `python -m tests.docs.reference` writes them."""

import json
from collections.abc import Iterator
from typing import Annotated, Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from trigamma.adversarial.attack import Attack
from trigamma.backdoor.trigger import Trigger
from trigamma.bundled import ROOT
from trigamma.config.fields import Settings
from trigamma.config.method import Method
from trigamma.hardening.measure import Measure
from trigamma.planning.config import Config
from trigamma.poisoning.poison import Poison

INTRODUCTION = """# Configuration

This page is generated from the settings classes. `model` and `data` are all that a config must
hold. A test that is absent runs its default suite, and `false` turns it off. A given `attacks` or
`implant` mapping replaces the default one. Relative paths start at the config file, and an unknown
key is an error. Numbers may be written as `0.03`, `3e-2` or `8/255`.

A default of the form a / b / c is for `quick`, `standard` and `thorough` effort.
[config/schema.json](../config/schema.json) serves editors, and
[config/examples](../config/examples) holds whole configs.
"""
KINDS = {"Attacks": Attack, "Poisons": Poison, "Triggers": Trigger, "Hardening measures": Measure}


def inside(annotation) -> Iterator:
    """A type, and every type within it."""
    yield annotation
    if get_origin(annotation) is not Literal:
        arguments = get_args(annotation)
        for argument in arguments[:1] if get_origin(annotation) is Annotated else arguments:
            yield from inside(argument)


def sections(field):
    classes = (part for part in inside(field.annotation) if type(part) is type(Settings))
    return [part for part in classes if issubclass(part, Settings) and not issubclass(part, Method)]


def default(field):
    if field.is_required():
        return "required"
    values = (field.json_schema_extra or {}).get("by_effort", {"": field.default}).values()
    if field.default_factory or all(value in (None, {}) for value in values):
        return ""
    plain = (list(v) if isinstance(v, dict) else v for v in map(to_jsonable_python, values))
    texts = (f"{v:.4g}" if isinstance(v, float) else json.dumps(v).replace('"', "") for v in plain)
    return " / ".join(texts)


def table(fields, pages):
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key, field in fields.items():
        choices = [
            a for t in inside(field.annotation) if get_origin(t) is Literal for a in get_args(t)
        ]
        meaning = [field.description or ""]
        meaning += [f"Choices: {', '.join(f'`{c}`' for c in choices)}."] * (len(choices) > 1)
        for kind in sections(field):
            title = pages.setdefault(kind, key)
            meaning.append(f"See [`{title}`](#{title}).")
        text = " ".join(filter(None, meaning)).replace("|", "\\|")
        rows.append(f"| `{key}` | {default(field)} | {text} |")
    return "\n".join(rows)


def page():
    top = {key: field for key, field in Config.model_fields.items() if key != "retest"}
    pages, parts = {}, [INTRODUCTION.rstrip()]
    parts.append(table(top, pages))
    methods = []
    for title, base in KINDS.items():
        methods += [f"## {title}", "Each takes these keys.", table(base.model_fields, pages)]
        for name in base.names():
            own = {
                key: field
                for key, field in base.named(name).model_fields.items()
                if key not in base.model_fields or repr(field) != repr(base.model_fields[key])
            }
            methods += [f"### `method: {name}`", table(own, pages)] if own else []
    written = 0
    while written < len(pages):
        kind, title = list(pages.items())[written]
        parts += [f"## `{title}`", table(kind.model_fields, pages)]
        written += 1
    return "\n\n".join(parts + methods) + "\n"


def loosened(node):
    """YAML gives `8/255` as text, and a method has keys of its own, which a run checks."""
    if isinstance(node, list):
        return [loosened(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: loosened(value) for key, value in node.items() if key != "by_effort"}
    if "method" in node.get("properties", {}):
        node["additionalProperties"] = True
    if "properties" in node and "path" in node["properties"]:
        return node | {"type": ["object", "string"], "required": []}
    if (
        node.get("type") in ("number", "integer", "string", "array", "object")
        and "enum" not in node
    ):
        shorthands = {"object": ["boolean"], "array": ["number", "string"]}
        others = shorthands.get(node["type"], ["number", "string"])
        node["type"] = list(dict.fromkeys([node["type"], *others]))
    return node


def files():
    schema = json.dumps(loosened(Config.model_json_schema()), indent=1, ensure_ascii=False)
    return {ROOT / "docs/configuration.md": page(), ROOT / "config/schema.json": f"{schema}\n"}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
