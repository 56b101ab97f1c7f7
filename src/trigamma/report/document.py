"""The report as a list of blocks, in both languages and in no format.

A plain string is the same in both languages, such as a number or a user's text, and is never
markup.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from trigamma.phrases import Phrase
from trigamma.report.fonts import escape
from trigamma.report.settings import Language

Text = Phrase | str
UNPRINTABLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
"""What XML forbids, a terminal obeys, or would reverse the figures that follow it."""


def printable(text: str) -> str:
    """With a code in place of each control character."""
    return UNPRINTABLE.sub(lambda found: escape(found[0]), text)


def say(text: Text, language: Language) -> str:
    """Text in one language."""
    return printable(getattr(text, language) if isinstance(text, Phrase) else text)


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
    bar: float | None = None
    """A score from 0 to 1 to draw behind the text, in the formats that can."""
    png: bytes | None = None
    large: bool = False
    """Whether the picture has detail that deserves more room."""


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
    centred: bool = False


class Slot(NamedTuple):
    """A cell's place in one of the rows that it spans."""

    cell: Cell
    column: int
    left: int
    """The rows that it goes on for."""

    @property
    def first(self) -> bool:
        """Whether the cell begins here."""
        return self.left == self.cell.rows - 1


@dataclass(frozen=True)
class Grid:
    """A table. `widths` are the columns' relative sizes, and `titles` repeat on each page."""

    caption: Text
    widths: Sequence[float]
    rows: Sequence[Row]
    titles: Row = field(default_factory=list)
    whole: bool = False
    """Whether it must stay on one page."""

    @property
    def wide(self) -> bool:
        """Whether its columns call for smaller type."""
        return len(self.widths) > 5

    def cells(self) -> list[list[Cell]]:
        """Every row, the titles first."""
        titles = [[c if isinstance(c, Cell) else head(c) for c in self.titles]]
        body = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in self.rows]
        return (titles if self.titles else []) + body

    def slots(self) -> Iterator[list[Slot]]:
        """Every row from its first column to its last, with the cells that reach down into it."""
        above: dict[int, Slot] = {}
        for cells in self.cells():
            row, column, waiting = [], 0, list(cells)
            while waiting or column in above:
                if column in above:
                    row.append(above[column])
                else:
                    row.append(Slot(cell := waiting.pop(0), column, cell.rows - 1))
                column += row[-1].cell.columns
            if column != len(self.widths):
                raise ValueError(f"a row of '{say(self.caption, 'en')}' spans {column} columns")
            above = {s.column: s._replace(left=s.left - 1) for s in row if s.left}
            yield row

    def groups(self) -> list[list[list[Cell]]]:
        """The rows after the titles, those that share a cell together, to be kept on one page."""
        body, groups = self.cells()[bool(self.titles) :], []
        while body:
            span = len(body) if self.whole else max(cell.rows for cell in body[0])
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

    FOOTER: ClassVar = Phrase("Page {page} of {pages}", "第 {page} 页，共 {pages} 页")

    title: Text
    subtitle: Text
    blocks: list[Block]
    header: Text = ""
    """At the top of every page."""

    def texts(self) -> Iterator[Text]:
        """All that it says outside its charts."""
        yield from (self.title, self.subtitle, self.header, self.FOOTER)
        for block in self.blocks:
            yield block.text if isinstance(block, Heading | Paragraph) else block.caption
            if isinstance(block, Grid):
                yield from (cell.text for row in block.cells() for cell in row)

    def bold_texts(self) -> Iterator[Text]:
        """The title, the headings, the captions and the titles of columns."""
        yield self.title
        for block in self.blocks:
            if not isinstance(block, Paragraph):
                yield block.text if isinstance(block, Heading) else block.caption
            if isinstance(block, Grid):
                yield from (c.text if isinstance(c, Cell) else c for c in block.titles)
