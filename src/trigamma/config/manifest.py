"""The rows of a manifest. Planning needs them too, since it tracks each image that is listed."""

import csv
import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING
from unicodedata import normalize

from trigamma.config import columns
from trigamma.errors import InputError

if TYPE_CHECKING:
    from trigamma.config.data import DataSource

MAX_BYTES = 2**30
HEADER_WITHIN = 50
DELIMITERS = ",\t;| "
IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".tif", ".tiff", ".gif"),
    *(".ppm", ".pgm"),
)

Row = tuple[int, list[str]]
"""The row number that a spreadsheet shows, and the cells."""


@dataclass(frozen=True)
class Manifest:
    """The rows of the wanted split, each as wide as the header."""

    header: list[str]
    rows: list[Row]
    image_column: int
    files: list[str]


def read_manifest(source: "DataSource") -> Manifest:
    """Read the table, and nothing that it lists."""
    _limit(source.path.stat().st_size)
    header, body = _workbook(source) if source.format == "xlsx" else _delimited(source)
    image = columns.find_column(header, source.image_column, columns.IMAGE_NAMES, "image_column")
    rows = [_fit(row, header, image) for row in body if row[1] != header]
    split = columns.matching(header, columns.SPLIT_NAMES)
    splits = [cells[split[0]] for _, cells in rows] if split else None
    if (chosen := columns.choose_split(splits, source.split)) is not None:
        rows = [rows[i] for i in chosen]
    names = (cells[image].replace("\\", "/") for _, cells in rows)
    folder = f"{source.image_folder}/"
    files = [_on_disk("" if name[0] == "/" else folder, name) for name in names]
    return Manifest(header, rows, image, files)


def _on_disk(folder: str, name: str) -> str:
    """macOS writes an accent as a separate character, which Linux takes for another name."""
    if name.isascii():
        return folder + name
    files = [folder + spelt for spelt in (name, normalize("NFC", name), normalize("NFD", name))]
    return next(filter(os.path.exists, files), files[0])


def _limit(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"it holds {size:,} bytes, and the limit is {MAX_BYTES:,}; list fewer rows"
        )


def _delimited(source: "DataSource") -> tuple[list[str], Iterable[Row]]:
    try:
        text = source.path.read_text(source.encoding or "utf-8-sig")
    except UnicodeError:
        raise InputError(
            f"it is not {source.encoding or 'UTF-8'} text; save it as 'CSV UTF-8', or set "
            "`encoding` (Excel writes gb18030 in China, cp1252 in the West, utf-16 as 'Unicode')"
        ) from None

    def table(delimiter: str, strict: bool) -> tuple[list[str], Iterable[Row]] | None:
        lines = io.StringIO(text)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        return _below_header(_tidy(reader), source, titled=delimiter != " ")

    # A title row misleads csv.Sniffer, so the delimiter is the one under which a header appears.
    # Then only a strict reading notices a quote that is left open and swallows the rows after it.
    for delimiter in DELIMITERS:
        if table(delimiter, strict=False) and (found := table(delimiter, strict=True)):
            return found
    raise _no_header(source)


def _workbook(source: "DataSource") -> tuple[list[str], Iterable[Row]]:
    import openpyxl

    tables = {}
    try:
        with source.path.open("rb") as file:
            _limit(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            if source.sheet and source.sheet not in book.sheetnames:
                raise InputError(f"set `sheet` to one of {columns.quote(book.sheetnames)}")
            for sheet in [book[source.sheet]] if source.sheet else book.worksheets:
                # Some writers state a wrong extent, at which openpyxl would stop.
                sheet.reset_dimensions()
                if table := _below_header(_tidy(sheet.values), source, titled=True):
                    tables[sheet.title] = table[0], list(table[1])
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it is not a readable workbook ({error}); save it as .xlsx") from None
    if len(tables) > 1:
        raise InputError(f"the sheets {columns.quote(tables)} each list images; set `sheet` to one")
    if not tables:
        raise _no_header(source)
    return tables.popitem()[1]


def _tidy(rows: Iterable[Iterable[object]]) -> Iterator[Row]:
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            cells = ["" if cell is None else str(cell).strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"row {number + 1}: {error}; a quoted value must end with a quote, and then the "
            "delimiter or the end of the line"
        ) from None


def _below_header(
    rows: Iterator[Row], source: "DataSource", titled: bool
) -> tuple[list[str], Iterable[Row]] | None:
    """The header and the rows under it. A bare list of files and labels is given a header."""
    names = [source.image_column] if source.image_column else columns.IMAGE_NAMES
    for position, (number, cells) in enumerate(islice(rows, HEADER_WITHIN if titled else 1)):
        files = [cell.lower().endswith(IMAGE_SUFFIXES) for cell in cells]
        if position == 0 and files in ([True, False], [False, True]):
            header = ["image" if file else "label" for file in files]
            return header, chain([(number, cells)], rows)
        if sum(map(bool, cells)) > 1 and not any(files) and columns.matching(cells, names):
            return cells, rows
    return None


def _no_header(source: "DataSource") -> InputError:
    name = repr(source.image_column) if source.image_column else "'path', 'file' or 'image'"
    return InputError(
        f"its first {HEADER_WITHIN} rows hold no header with a column {name} and a column of "
        "labels; add one, or set `image_column` and `label_column` to the names that it uses"
    )


def _fit(row: Row, header: list[str], image: int) -> Row:
    number, cells = row
    if len(cells) > len(header):
        raise InputError(
            f"row {number} has more cells than the header, ending in {cells[-1][:80]!r}; "
            "name every column, and quote any value that holds the delimiter"
        )
    cells += [""] * (len(header) - len(cells))
    if not cells[image]:
        raise InputError(
            f"row {number} names no image; fill in {header[image]!r} or delete the row"
        )
    return row
