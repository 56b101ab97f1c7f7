"""What exactly was tested, by which code, and how to check it."""

import re
from typing import Any

from trigamma import layout
from trigamma.digests import digest_file, digest_json
from trigamma.phrases import Phrase
from trigamma.report import methods
from trigamma.report.case import Case
from trigamma.report.document import Block, Grid, Heading, Paragraph, Row, Text, head
from trigamma.report.words import lines
from trigamma.tables import read_record

SPLITS = {
    "test": Phrase("Test data", "测试数据"),
    "train": Phrase("Training data", "训练数据"),
    "incremental": Phrase("Incremental data", "增量训练数据"),
}
RUN = {"seed", "effort", "device", "threads"}
HOW = Phrase(
    "Each table records the digests of the tables that it was made from, so the evidence digest "
    "fixes them all. 'trigamma verify FOLDER --digest DIGEST' checks a results folder against it, "
    "recomputes every score, and replays the stored images through the model.",
    "每张结果表均记录其来源表的摘要，因此证据摘要唯一确定全部结果。"
    "命令“trigamma verify 目录 --digest 摘要”可据此核对结果目录、重新计算各项指标，"
    "并将保存的图像重新输入模型加以复核。",
)


def blocks(case: Case) -> list[Block]:
    """The digests, and how to check them."""
    scores = case.results.path(layout.SCORES)
    record = read_record(scores)
    stamped = record["stamp"]["settings"]["config"]
    versions = sorted({r["machine"]["trigamma"] for r in case.records.values()})
    run = methods.settings(case.config, *(type(case.config).model_fields.keys() - RUN))
    code = digest_json(sorted({r["stamp"]["code"] for r in case.records.values()}))
    rows: dict[Phrase, Text] = {
        **_model(case, stamped["model"]),
        **_data(case, stamped["data"]),
        Phrase("Settings and random seed", "配置与随机种子"): lines(run, digest_json(stamped)),
        Phrase("Test software", "测试软件"): lines(f"trigamma {', '.join(versions)}", code),
        Phrase("Evidence digest", "证据摘要"): lines(layout.SCORES, digest_file(scores)),
    }
    caption = Phrase("What was tested, with SHA-256 digests", "被测对象及其 SHA-256 摘要")
    body: list[Row] = [[head(name), value] for name, value in rows.items()]
    return [
        Heading(Phrase("Traceability", "可追溯性"), 1),
        Grid(caption, (2, 8), body),
        Paragraph(HOW, note=True),
    ]


def _model(case: Case, stamped: dict[str, Any]) -> dict[Phrase, Text]:
    model, card = case.config.model, case.results.facts(layout.CARD)
    digest = re.search("@([0-9a-f]{64})", stamped["architecture"])
    # Without the folders, which say nothing to a reader and may be private.
    name = re.sub("^(hf:)?/.*/", r"\1", model.architecture)
    arguments = ", ".join(f"{key}: {value}" for key, value in model.arguments.items())
    if model.train:
        trained = case.records[layout.MODEL_LOG]["files"][layout.MODEL_WEIGHTS]
        weights = lines(layout.MODEL_WEIGHTS, trained)
    elif model.weights:
        weights = lines(model.weights.name, stamped["weights"])
    elif card["revision"]:
        text = Phrase("Published, at commit {x}", "公开发布的权重，提交号 {x}")
        weights = text.fill(x=card["revision"])
    else:
        weights = Phrase("Those that come with the architecture", "随网络结构一并提供")
    size = Phrase("{name}, {count:,} parameters", "{name}，{count:,} 个参数")
    mean, std = (", ".join(f"{value:.4g}" for value in card[key]) for key in ("mean", "std"))
    return {
        Phrase("Architecture", "网络结构"): lines(
            size.fill(name=name, count=card["parameters"]), arguments, digest and digest[1]
        ),
        Phrase("Weights", "模型权重"): weights,
        Phrase("Normalisation", "归一化"): f"mean: [{mean}], std: [{std}]",
    }


def _data(case: Case, stamped: dict[str, Any]) -> dict[Phrase, Text]:
    pixels = Phrase("As given to the model: {file}", "输入模型的像素：{file}")
    found: dict[Phrase, Text] = {}
    for split, title in SPLITS.items():
        if source := getattr(case.config.data, split):
            array = layout.PIXELS.format(split=split)
            digest = case.records[layout.DATA.format(split=split)]["files"][array]
            found[title] = lines(
                source.path.name, stamped[split]["path"], pixels.fill(file=array), digest
            )
    return found
