"""The layer table of coverage-driven testing."""

from typing import Any

from trigamma import layout
from trigamma.phrases import Phrase
from trigamma.report.case import Case
from trigamma.report.document import Block, Cell, Grid, Paragraph, Row, Text
from trigamma.report.words import lines, number

STAGES = [
    Phrase("Test set", "原始测试集"),
    Phrase("With guided mutants", "加入引导变异样本"),
    Phrase("With the control", "加入对照样本"),
]
SHARED = Phrase("Ends in the map of {name}.", "与 {name} 共用特征图，不重复计数。")
UNREAD = Phrase("Not counted: it has no single map an image.", "未计入：并非每幅图像一张特征图。")
WINDOW = Phrase(
    "kernel {kernel_size}, stride {stride}, padding {padding}, dilation {dilation}",
    "池化核 {kernel_size}，步长 {stride}，填充 {padding}，间隔 {dilation}",
)


def blocks(case: Case) -> list[Block]:
    """Each convolution and max pool, depth first, with its principal-mode coverage."""
    counts = case.results.table(layout.COVERAGE).rows.to_pylist()
    principal = {row["layer"]: row for row in counts if row["criterion"] == "principal"}
    rows = [
        _row(layer, principal.get(index))
        for index, layer in enumerate(case.results.table(layout.LAYERS).rows.to_pylist())
        if layer["kind"] in ("convolution", "max_pool")
    ]
    titles = [
        Phrase("Layer and type", "层级名称与类型"),
        Phrase("Feature map", "特征图尺寸"),
        Phrase("Activation, or window", "激活函数或池化参数"),
        *STAGES,
    ]
    caption = Phrase("Principal-mode coverage by layer", "各层主模态神经元覆盖率")
    note = Phrase(
        "A max pool's neurons are those of its input. {file} lists every layer of the model.",
        "最大池化层的神经元取其输入特征图。模型的全部层级见 {file}。",
    ).fill(file=layout.LAYERS)
    grid = Grid(caption, (5, 3, 4, 2, 2, 2), rows, titles)
    return [grid, Paragraph(note, note=True)] if principal else []


def _row(layer: dict[str, Any], count: dict[str, Any] | None) -> Row:
    name = layer["name"] + (f" #{layer['call']}" if layer["call"] > 1 else "")
    first: list[Text] = [f"{name} ({layer['type']})", _sides(layer["map"]), _detail(layer)]
    if count:
        return [
            *first,
            *(number(count[k] / count["total"]) for k in ("before", "after", "control")),
        ]
    return [*first, Cell(SHARED.fill(name=layer["same_as"]) if layer["map"] else UNREAD, columns=3)]


def _detail(layer: dict[str, Any]) -> Text:
    if layer["output_size"]:
        return Phrase("adaptive, to {n}", "自适应，输出 {n}").fill(n=_sides(layer["output_size"]))
    if layer["kernel_size"]:
        keys = ("kernel_size", "stride", "padding", "dilation")
        window = WINDOW.fill(**{key: _sides(layer[key]) for key in keys})
        return lines(window, "ceil_mode" if layer["ceil_mode"] else None)
    steps = [*(layer["through"] or []), layer["activation"]]
    return " → ".join(filter(None, steps)) or "—"


def _sides(sides: list[int] | None) -> str:
    return "×".join(map(str, sides)) if sides else "—"
