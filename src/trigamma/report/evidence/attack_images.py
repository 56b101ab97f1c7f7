"""What the attacks' images look like."""

import numpy as np

from trigamma import layout
from trigamma.data.dataset import Labels, Pixels
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.document import Block, Cell, Grid, Row, head
from trigamma.report.pictures import difference, picture
from trigamma.report.words import lines, number
from trigamma.scoring.adversarial import AttackScore

ORIGINAL = Phrase("Original", "原始样本")
ATTACKED = Phrase("Attack image", "攻击样本")
HEATMAPS = 3
REGIONS = {
    "random_mask": Phrase("Random mask of equal area", "等面积随机掩码"),
    "whole_image": Phrase("Whole image", "整幅图像"),
}


def blocks(case: Case, ran: dict[str, AttackScore]) -> list[Block]:
    """An example of each family's most harmful attack, and the heatmaps of any LRP attack."""
    harmful = sorted(ran, key=lambda name: (ran[name].resistance, -ran[name].tier), reverse=True)
    leading = {ran[name].family: name for name in harmful}.values()
    titles = [words.ATTACK, ORIGINAL, Phrase("Change, amplified", "扰动（放大）"), ATTACKED]
    caption = Phrase(
        "The most harmful attack of each family, with the model's predictions",
        "每类攻击中危害最大者的示例及模型的预测结果",
    )
    shown: set[int] = set()
    rows = [_example(case, name, shown) for name in ran if name in leading]
    guided = [name for name, row in ran.items() if row.method == "lrp" and row.controls]
    return [
        Grid(caption, (1, 1, 1, 1), rows, titles),
        *(grid for name in guided for grid in (_heatmaps(case, name), _regions(name, ran[name]))),
    ]


def _pairs(
    case: Case, name: str, count: int, shown: set[int]
) -> list[tuple[int, Pixels, Cell, Pixels, Cell]]:
    """The first pairs that fool the model, of seeds not yet `shown` if there are any.

    Each is the row, and then each image with its labelled picture.
    """
    table = case.results.table(layout.PAIRS, name=name)
    rows = np.lexsort((np.isin(table["sample_id"], list(shown)), table["resisted"]))[
        :count
    ].tolist()
    shown.update(table["sample_id"][rows])
    originals = case.results.pixels()[table["sample_id"][rows]]
    images = case.results.images(layout.PAIRS, rows, name=name)
    return [
        (
            row,
            original,
            picture(original, _classes(case, table["label"][row])),
            image,
            picture(image, _classes(case, table["prediction"][row])),
        )
        for row, original, image in zip(rows, originals, images, strict=True)
    ]


def _classes(case: Case, label: Labels) -> str:
    present = np.flatnonzero(label) if np.ndim(label) else [label]
    return ", ".join(case.class_name(int(k)) for k in present) or "∅"


def _example(case: Case, name: str, shown: set[int]) -> Row:
    [(_, original, before, image, after)] = _pairs(case, name, 1, shown)
    return [head(name), before, difference(original, image), after]


def _heatmaps(case: Case, name: str) -> Grid:
    from matplotlib import colormaps

    rows: list[Row] = []
    for row, _, before, _, after in _pairs(case, name, HEATMAPS, set()):
        heatmap, mask = (
            case.results.images(layout.PAIRS, [row], column, name=name)[0]
            for column in ("heatmap", "mask")
        )
        # A photograph's few hottest pixels would leave all the rest black.
        heat = heatmap[..., 0] / max(1, np.quantile(heatmap, 0.99))
        coloured = colormaps["inferno"](heat, bytes=True)[..., :3]
        rows.append([before, picture(coloured), picture(mask), after])
    titles = [ORIGINAL, Phrase("Heatmap", "热力图"), Phrase("Mask", "掩码"), ATTACKED]
    caption = Phrase("{name}: the first step's heatmap and mask", "{name}：首步的热力图与掩码")
    return Grid(caption.fill(name=name), (1, 1, 1, 1), rows, titles)


def _regions(name: str, score: AttackScore) -> Grid:
    measured = [
        (Phrase("LRP mask", "LRP 掩码"), score.resistance or 0, score.pixels_changed),
        *((REGIONS[key], c.resistance, c.pixels_changed) for key, c in score.controls.items()),
    ]
    rows: list[Row] = [[head(lines(n)), number(1 - r), number(p)] for n, r, p in measured]
    titles = [
        Phrase("Pixels that may change", "允许改动的像素"),
        Phrase("Success rate", "攻击成功率"),
        Phrase("Share of pixels changed", "改动像素比例"),
    ]
    caption = Phrase("{name} beside its controls", "{name} 与对照的比较").fill(name=name)
    return Grid(caption, (1, 1, 1), rows, titles)
