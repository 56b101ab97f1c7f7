"""The report as a list of blocks, in both languages and in no format.

A plain string is the same in both languages, such as a number or a user's text, and is never
markup.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from trigamma.phrases import Phrase
from trigamma.report.settings import Language

Text = Phrase | str


def say(text: Text, language: Language) -> str:
    """Text in one language."""
    return getattr(text, language) if isinstance(text, Phrase) else text


def shade_colour(share: float) -> str:
    """Six hex digits, from orange at 0 to white at 1. Black text is legible on all of them."""
    return "".join(f"{round(low + (255 - low) * share):02X}" for low in (240, 140, 80))


@dataclass(frozen=True)
class Cell:
    """A table cell. Its lines of text follow its picture, if it has one."""

    text: Text = ""
    head: bool = False
    rows: int = 1
    columns: int = 1
    shade: float | None = None
    """A share from 0 (bad) to 1 (good) to colour the cell by."""
    png: bytes | None = None


Row = Sequence[Cell | Text]


def head(text: Text, rows: int = 1, columns: int = 1) -> Cell:
    """A cell that names others."""
    return Cell(text, head=True, rows=rows, columns=columns)


@dataclass(frozen=True)
class Heading:
    """Level 1 starts a part, on a new page where there are pages."""

    text: Text
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """Running text, or a smaller note."""

    text: Text
    note: bool = False


@dataclass(frozen=True)
class Grid:
    """A table. `widths` are the columns' relative sizes, and `titles` repeat on each page."""

    caption: Text
    widths: Sequence[float]
    rows: Sequence[Row]
    titles: Row = field(default_factory=list)

    def cells(self) -> list[list[Cell]]:
        """Every row, the titles first."""
        titles = [[c if isinstance(c, Cell) else head(c) for c in self.titles]]
        body = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in self.rows]
        return (titles if self.titles else []) + body

    def groups(self) -> list[list[list[Cell]]]:
        """The rows after the titles, those that share a cell together, to be kept on one page."""
        body, groups = self.cells()[bool(self.titles) :], []
        while body:
            span = max(cell.rows for cell in body[0])
            groups.append(body[:span])
            body = body[span:]
        return groups


@dataclass(frozen=True)
class Figure:
    """A chart, drawn as a PNG for each language."""

    caption: Text
    draw: Callable[[Language], bytes]


Block = Heading | Paragraph | Grid | Figure


@dataclass(frozen=True)
class Document:
    """A whole report."""

    title: Text
    subtitle: Text
    blocks: list[Block]
