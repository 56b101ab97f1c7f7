"""The report's charts. Each is drawn once for each language."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from io import BytesIO
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from trigamma.report import fonts
from trigamma.report.document import Figure, Text, say
from trigamma.report.settings import Language
from trigamma.report.words import number
from trigamma.scoring.outcome import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Series = tuple[Sequence[float], Sequence[float]]
"""The x and the y of each point."""
Label = Callable[[Text], str]
"""Gives a text as it can be drawn."""

WIDTH, TALLEST = 7, 8.8
"""In inches, to fit an A4 page."""
COLOURS = ["#24507a", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#555555"]
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e7ec",
}


def bars(caption: Text, shares: Mapping[Text, tuple[float, Interval]], axis: Text) -> Figure:
    """A horizontal bar from 0 to 1 for each name, with its interval."""
    height = min(TALLEST, 0.7 + 0.2 * len(shares))

    def paint(axes: "Axes", label: Label) -> None:
        values = np.array([value for value, _ in shares.values()])
        errors = np.abs(np.array([interval for _, interval in shares.values()]).T - values)
        rows, size = range(len(values)), min(9, 55 * height / len(values))
        axes.barh(rows, values, xerr=errors, color="#8fb3d4", error_kw={"linewidth": 1})
        axes.set_yticks(rows, list(map(label, shares)), fontsize=size)
        axes.set(xlim=(0, 1), ylim=(len(values) - 0.5, -0.5), xlabel=label(axis))
        axes.grid(axis="x")
        for row, value in enumerate(values):
            axes.text(1.015, row, number(value), va="center", fontsize=size)

    return _figure(caption, [*shares, axis], paint, height)


def curves(
    caption: Text,
    series: Mapping[Text, Series],
    x_axis: Text,
    y_axis: Text,
    bands: Mapping[Text, Sequence[Interval]] | None = None,
) -> Figure:
    """A line for each name. `bands` are the intervals of lines that show shares from 0 to 1."""

    def paint(axes: "Axes", label: Label) -> None:
        drawn = []
        styles = ((colour, line) for line in cycle(["-", "--", ":"]) for colour in COLOURS)
        for (name, (x, y)), (colour, line) in zip(series.items(), styles, strict=False):
            marker = "o" if len(x) < 12 else None
            drawn += axes.plot(x, y, marker=marker, markersize=4, color=colour, linestyle=line)
            if bands and name in bands:
                low, high = np.array(bands[name]).T
                axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.legend(drawn, list(map(label, series)))
        axes.set(xlabel=label(x_axis), ylabel=label(y_axis))
        if all(float(value).is_integer() for x, _ in series.values() for value in x):
            axes.locator_params(axis="x", integer=True)
        if bands:
            axes.set_ylim(-0.02, 1.02)
        axes.grid()

    return _figure(caption, [*series, x_axis, y_axis], paint, 2.8)


def _figure(
    caption: Text, texts: Iterable[Text], paint: Callable[["Axes", Label], None], height: float
) -> Figure:
    @cache
    def draw(language: Language) -> bytes:
        import matplotlib.figure
        import matplotlib.style
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.font_manager import FontProperties, fontManager

        files, missing = fonts.for_text("0" + "".join(say(text, language) for text in texts))
        for file in files:
            fontManager.addfont(file)
        families = [FontProperties(fname=file).get_name() for file in files]
        # A user's matplotlibrc could otherwise hand every name to TeX.
        with matplotlib.style.context(["default", STYLE | {"font.family": families}]):
            figure = matplotlib.figure.Figure((WIDTH, height), dpi=170, layout="constrained")
            paint(figure.subplots(), lambda text: fonts.spell_out(say(text, language), missing))
            # `savefig` would draw it twice.
            FigureCanvasAgg(figure).print_png(buffer := BytesIO())
        return buffer.getvalue()

    return Figure(caption, draw)
