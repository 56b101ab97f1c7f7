"""Several output folders side by side, each paired with the first."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trigamma import layout
from trigamma.audit.figures import Figure, Figures
from trigamma.audit.folder import Folder
from trigamma.audit.paired import Paired, pair, weighted
from trigamma.errors import InputError
from trigamma.phrases import Phrase, join
from trigamma.report import words
from trigamma.report.document import Document, Grid, Paragraph, Row, Text, head, say
from trigamma.report.words import lines, number

UNLIKE = Phrase("other settings", "配置不同")
INVALID = Phrase("no valid result", "无有效结果")
UNSHARED = Phrase("no shared images", "无共同样本")
UNPAIRED = Phrase("not paired", "未配对")
NOTE = Phrase(
    "A difference is taken on the n images that both were tested on, matched by their pixels, with "
    "its 95% interval. An attack's seeds are images that both models classify correctly. * marks "
    "an interval that excludes zero; among many rows, about one in twenty does so by chance. The "
    "intervals cover the sampling of images, not the randomness of training.",
    "差值在两个模型共同测试的 n 幅图像（按像素匹配）上计算，并给出 95% 置信区间。"
    "对抗攻击的共同样本为两个模型均分类正确的图像。* 表示区间不含零；行数较多时，"
    "约每二十行会有一行偶然如此。"
    "区间仅反映图像抽样的误差，不含训练的随机性。",
)


@dataclass(frozen=True)
class Comparison:
    """The figures of each model, by their paths in summary.json."""

    folders: list[Path]
    names: list[str]
    models: list[dict[str, Figure]]

    @classmethod
    def of(cls, folders: list[Path]) -> "Comparison":
        """Read the folders. A damaged one is refused."""
        names, models = [], []
        for path in folders:
            folder = Folder.open(path)
            try:
                figures = Figures(folder)
                models.append(figures.all())
            except InputError:
                raise
            except (OSError, ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{path} is unfinished or damaged ({layout.SCORES}: {type(error).__name__}); "
                    "run `trigamma verify` on it"
                ) from error
            model = figures.config["model"]
            names.append(
                " ".join(filter(None, [model["name"] or path.resolve().name, model["version"]]))
            )
        return cls(folders, names, models)

    @property
    def keys(self) -> list[str]:
        """Every figure that any model has, section by section."""
        order = ["model", "adversarial", "poisoning", "backdoor", "coverage"]
        found = dict.fromkeys(key for model in self.models for key in model)
        return sorted(found, key=lambda key: order.index(key.partition(".")[0]))

    def difference(self, key: str, index: int) -> Paired | Phrase:
        """One model less the first, or why there is no such figure."""
        first, other = self.models[0].get(key), self.models[index].get(key)
        if not (first and other and first.owner.status == other.owner.status == "ok"):
            return INVALID
        if first.terms != other.terms:
            return UNLIKE
        if first.parts:
            parts = [(weight, self.difference(part, index)) for part, weight in first.parts.items()]
            paired = [(weight, part) for weight, part in parts if isinstance(part, Paired)]
            return weighted(paired) if len(paired) == len(parts) else UNSHARED
        if first.outcomes is None or other.outcomes is None:
            return UNPAIRED
        return pair(first.outcomes, other.outcomes) or UNSHARED

    def data(self) -> dict[str, Any]:
        """For other programs."""

        def entry(key: str, index: int) -> dict[str, Any]:
            figure, found = self.models[index].get(key), self.difference(key, index)
            return {
                "value": figure and figure.value,
                "interval": figure and figure.interval,
                "finding": figure and (say(figure.finding, "en") or None),
                "status": figure.owner.status if figure else "not_tested",
                "paired": found._asdict() if index and isinstance(found, Paired) else None,
                "reason": found.en if index and isinstance(found, Phrase) else None,
            }

        models = [
            {"folder": str(f), "name": n} for f, n in zip(self.folders, self.names, strict=True)
        ]
        figures = {key: [entry(key, index) for index in range(len(models))] for key in self.keys}
        return {"models": models, "figures": figures}

    def grids(self) -> list[Grid]:
        """The key to the models' letters, and the figures."""
        letters = [chr(ord("A") + index) for index in range(len(self.models))]
        key: list[Row] = [
            [head(letter), name, str(folder)]
            for letter, name, folder in zip(letters, self.names, self.folders, strict=True)
        ]
        titles: Row = [Phrase("Score", "指标"), *letters, *(f"{x} − A" for x in letters[1:])]
        rows = [self._row(name) for name in self.keys]
        return [Grid("", (1, 5, 8), key), Grid("", [1] * len(titles), rows, titles)]

    def document(self) -> Document:
        """For any of the report's formats."""
        title = Phrase("Comparison of models", "模型比较")
        return Document(title, "T/SAIAS 001—2024", [*self.grids(), Paragraph(NOTE, note=True)])

    def _row(self, key: str) -> Row:
        figures = [model.get(key) for model in self.models]
        present = [figure for figure in figures if figure]
        shared = len({figure.detail for figure in present}) == 1
        title = words.both(present[0].title)
        if shared and present[0].detail:
            title = join([title, words.both(present[0].detail)], ", ", "，")
        differences = (_shown(self.difference(key, index)) for index in range(1, len(figures)))
        return [head(title), *(_value(figure, not shared) for figure in figures), *differences]


def _value(figure: Figure | None, detailed: bool) -> Text:
    if not figure:
        return words.STATUS["not_tested"]
    return lines(
        figure.finding if figure.value is None else number(figure.value, figure.interval),
        None if figure.owner.status == "ok" else words.STATUS[figure.owner.status],
        figure.detail if detailed else None,
    )


def _shown(found: Paired | Phrase) -> Text:
    if isinstance(found, Phrase):
        return found
    low, high = found.interval
    mark = " *" if low > 0 or high < 0 else ""
    return f"{found.difference:+.3f} [{low:+.3f}, {high:+.3f}] n={found.shared}{mark}"
