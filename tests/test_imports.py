"""Imports run one way. docs/architecture.md lists the layers."""

import ast

from trigamma.digests import SOURCE_ROOT

PACKAGE = SOURCE_ROOT / "trigamma"
# A part may import those before its own group, and none of the others in its group.
LAYERS = [
    "errors phrases lazy layout randomness bundled",
    "references digests tables",
    "config trust",
    "data",
    "models results",
    "training",
    "adversarial poisoning backdoor",
    "coverage hardening",
    "evaluation",
    "courses",
    "retests",
    "scoring",
    "report",
    "preflight",
    "steps api",
    "planning",
    "execution audit",
    "cli",
    "__init__ __main__",
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts.split()}


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def test_no_part_imports_one_beside_or_above_it():
    upwards = [
        f"{file.relative_to(PACKAGE)} imports {name[1]}"
        for file in PACKAGE.rglob("*.py")
        for own in [file.relative_to(PACKAGE).with_suffix("").parts[0]]
        for name in imports(file)
        if name[0] == "trigamma" and name[1] in RANK.keys() - {own} and RANK[name[1]] >= RANK[own]
    ]
    assert upwards == []
