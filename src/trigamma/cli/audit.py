"""`trigamma verify` and `trigamma compare`."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

from trigamma.errors import InputError

MOST_COMPARED = 26


def verify(
    output: Annotated[Path, Argument(help="The output folder of a run.")],
    config: Annotated[
        Path | None, Option(help="A config of yours that says where the model's files are.")
    ] = None,
    model: Annotated[str | None, Option(help="The architecture, as in a config.")] = None,
    weights: Annotated[Path | None, Option(help="The checkpoint.")] = None,
    trust: Annotated[
        bool, Option("--trust", help="Run the code that the folder names, whoever made it.")
    ] = False,
    digest: Annotated[str | None, Option(help="The evidence digest in the signed report.")] = None,
    replay: Annotated[bool, Option(help="Put the stored images through the model.")] = True,
    device: Annotated[str, Option(help="For the replay: auto, cpu or cuda.")] = "auto",
) -> None:
    """Check a results folder. Exits with 1 on a fault, and 2 if a check could not be made."""
    from trigamma.audit import verify as audit
    from trigamma.audit.sources import Sources
    from trigamma.cli.terminal import show_pairs
    from trigamma.report.document import printable

    sources = Sources(config, model, weights, trust)
    found, evidence = audit.verify(output, sources, digest, replay, device)
    counts = found.counts
    ties = f", of which {counts['ties']} changed by a tie" if counts["ties"] else ""
    pairs = [
        ("Digests", f"{counts['files']:,} files"),
        ("Scores", f"{counts['figures']:,} figures recomputed"),
        ("Budgets", f"{counts['budgets']:,} images measured"),
        ("Replay", f"{counts['replayed']:,} images{ties}" if replay else "SKIPPED, as asked"),
        ("Evidence digest", evidence or "none"),
        *(("Note", note) for note in found.notes),
        *(("NOT CHECKED", gap) for gap in found.gaps),
        *(("FAULT", f"{place}: {what}") for place, what in found.faults),
    ]
    show_pairs([(name, printable(text)) for name, text in pairs])
    if found.faults:
        places = dict.fromkeys(place for place, _ in found.faults)
        typer.echo(printable(f"\nFailed: {', '.join(places)}"), err=True)
        raise typer.Exit(1)
    if found.gaps:
        typer.echo("\nNot verified: no fault was found, but not every check was made.", err=True)
        raise typer.Exit(2)
    print("\nVerified." if replay else "\nConsistent, but no prediction was checked on the model.")


def compare(
    outputs: Annotated[list[Path], Argument(help="Output folders. The first is the baseline.")],
    to: Annotated[
        Path | None, Option(help="Also write a .json, .html, .docx or .pdf file.")
    ] = None,
    language: Annotated[str, Option(help="Of that file: en or zh.")] = "en",
) -> None:
    """Set models or versions side by side, with paired differences on the images they share."""
    from trigamma.audit.compare import NOTE, Comparison
    from trigamma.report.document import say
    from trigamma.report.render import render
    from trigamma.report.settings import Format, Language

    form: Any = to.suffix.lower().removeprefix(".") if to else "json"
    spoken: Any = language
    if not 2 <= len(outputs) <= MOST_COMPARED:
        raise InputError(f"name from 2 to {MOST_COMPARED} output folders")
    if form not in ("json", *get_args(Format)):
        raise InputError(f"--to: {to} should end in .json, .html, .docx or .pdf")
    if language not in get_args(Language):
        raise InputError("--language: should be en or zh")
    comparison = Comparison.of(outputs)
    for grid in comparison.grids():
        rows = [[say(cell.text, "en").replace("\n", " ") for cell in row] for row in grid.cells()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        print()
    print(textwrap.fill(NOTE.en, 100))
    if to:
        to.parent.mkdir(parents=True, exist_ok=True)
        data = json.dumps(comparison.data(), indent=2).encode()
        to.write_bytes(data if form == "json" else render(comparison.document(), spoken, form))
