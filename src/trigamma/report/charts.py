"""The report's charts. Each is drawn once for each language."""

from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from trigamma.report.document import Figure, Text, say
from trigamma.report.settings import Language
from trigamma.scoring.outcome import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Series = tuple[Sequence[float], Sequence[float]]
"""The x and the y of each point."""


def bars(caption: Text, shares: Mapping[Text, tuple[float, Interval]], axis: Text) -> Figure:
    """A horizontal bar from 0 to 1 for each name, with its interval."""

    def paint(axes: "Axes", language: Language) -> None:
        values = np.array([value for value, _ in shares.values()])
        errors = np.abs(np.array([interval for _, interval in shares.values()]).T - values)
        axes.barh(range(len(values)), values, xerr=errors, color="#5b8db8")
        axes.set_yticks(range(len(values)), [say(name, language) for name in shares])
        axes.set(xlim=(0, 1), ylim=(len(values) - 0.5, -0.5), xlabel=say(axis, language))

    return _figure(caption, paint, 0.8 + 0.24 * len(shares))


def curves(
    caption: Text, series: Mapping[Text, Series], x_axis: Text, y_axis: Text, steps: bool = False
) -> Figure:
    """A line for each name. With `steps`, a value holds until the next point."""

    def paint(axes: "Axes", language: Language) -> None:
        style = "steps-post" if steps else "default"
        drawn = [
            axes.plot(x, y, drawstyle=style, marker="o" if len(x) < 12 else None)[0]
            for x, y in series.values()
        ]
        axes.legend(drawn, [say(name, language) for name in series])
        axes.set(xlabel=say(x_axis, language), ylabel=say(y_axis, language))

    return _figure(caption, paint, 3)


def _figure(caption: Text, paint: Callable[["Axes", Language], None], height: float) -> Figure:
    def draw(language: Language) -> bytes:
        import matplotlib
        import matplotlib.figure

        fonts = ["DejaVu Sans", "Noto Sans CJK JP"]
        with matplotlib.rc_context({"text.parse_math": False, "font.family": fonts}):
            figure = matplotlib.figure.Figure((7, height), layout="constrained")
            paint(figure.subplots(), language)
            figure.savefig(buffer := BytesIO(), format="png", dpi=150)
        return buffer.getvalue()

    return Figure(caption, draw)
