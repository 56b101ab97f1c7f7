"""What the attacks' images look like."""

from typing import NamedTuple

import numpy as np

from trigamma import layout
from trigamma.data.dataset import Labels
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.document import Block, Cell, Grid, Row, head
from trigamma.report.pictures import difference, picture
from trigamma.report.words import number
from trigamma.scoring.adversarial import AttackScore

ORIGINAL = Phrase("Original", "原始样本")
ATTACKED = Phrase("Attack image", "攻击样本")
HEATMAPS = 3
REGIONS = {
    "random_mask": Phrase("Random mask of equal area", "等面积随机掩码"),
    "whole_image": Phrase("Whole image", "整幅图像"),
}


class Pair(NamedTuple):
    """A row of an attack's table, as pictures with the model's answers."""

    row: int
    original: Cell
    change: Cell
    attacked: Cell


def blocks(case: Case, ran: dict[str, AttackScore]) -> list[Block]:
    """An example of each family's most harmful attack, and the heatmaps of any LRP attack."""
    leading: dict[str, str] = {}
    for name in sorted(ran, key=lambda name: (ran[name].resistance, -ran[name].tier)):
        leading.setdefault(ran[name].family, name)
    titles = [words.ATTACK, ORIGINAL, words.AMPLIFIED, ATTACKED]
    caption = Phrase(
        "The most harmful attack of each family, with the model's predictions",
        "每类攻击中危害最大者的示例及模型的预测结果",
    )
    shown: set[int] = set()
    rows = [_example(case, name, shown) for name in ran if name in leading.values()]
    guided = [name for name, row in ran.items() if row.method == "lrp" and row.controls]
    return [
        Grid(caption, (1, 1, 1, 1), rows, titles),
        *(grid for name in guided for grid in (_heatmaps(case, name), _regions(name, ran[name]))),
    ]


def _pairs(case: Case, name: str, count: int, shown: set[int]) -> list[Pair]:
    """The first pairs that fool the model, of seeds not yet `shown` if there are any."""
    table = case.results.table(layout.PAIRS, name=name)
    repeated = np.isin(table["sample_id"], list(shown))
    rows = np.lexsort((repeated, table["resisted"]))[:count].tolist()
    shown.update(table["sample_id"][rows])
    originals = case.results.pixels()[table["sample_id"][rows]]
    images = case.results.images(layout.PAIRS, rows, name=name)
    return [
        Pair(
            row,
            picture(original, _classes(case, table["label"][row])),
            difference(original, image),
            picture(image, _classes(case, table["prediction"][row])),
        )
        for row, original, image in zip(rows, originals, images, strict=True)
    ]


def _classes(case: Case, label: Labels) -> str:
    present = np.flatnonzero(label) if np.ndim(label) else [label]
    return ", ".join(case.class_name(int(k)) for k in present) or "∅"


def _example(case: Case, name: str, shown: set[int]) -> Row:
    [pair] = _pairs(case, name, 1, shown)
    return [head(name), pair.original, pair.change, pair.attacked]


def _heatmaps(case: Case, name: str) -> Grid:
    from matplotlib import colormaps

    rows: list[Row] = []
    for pair in _pairs(case, name, HEATMAPS, set()):
        heatmap, mask = (
            case.results.images(layout.PAIRS, [pair.row], column, name=name)[0]
            for column in ("heatmap", "mask")
        )
        # A photograph's few hottest pixels would leave all the rest black.
        heat = heatmap[..., 0] / max(1, np.quantile(heatmap, 0.99))
        coloured = colormaps["inferno"](heat, bytes=True)[..., :3]
        rows.append([pair.original, picture(coloured), picture(mask), pair.attacked])
    titles = [ORIGINAL, Phrase("Heatmap", "热力图"), Phrase("Mask", "掩码"), ATTACKED]
    caption = Phrase("{name}: the first step's heatmap and mask", "{name}：首步的热力图与掩码")
    return Grid(caption.fill(name=name), (1, 1, 1, 1), rows, titles)


def _regions(name: str, score: AttackScore) -> Grid:
    measured = [
        (Phrase("LRP mask", "LRP 掩码"), score.resistance or 0, score.pixels_changed),
        *((REGIONS[key], c.resistance, c.pixels_changed) for key, c in score.controls.items()),
    ]
    rows: list[Row] = [
        [head(region), number(1 - resistance), number(changed)]
        for region, resistance, changed in measured
    ]
    titles = [
        Phrase("Pixels that may change", "允许改动的像素"),
        words.SUCCESS_RATE,
        Phrase("Share of pixels changed", "改动像素比例"),
    ]
    caption = Phrase("{name} beside its controls", "{name} 与对照的比较").fill(name=name)
    return Grid(caption, (1, 1, 1), rows, titles)
