"""Table B.1: the model, the data, and where the jobs ran."""

from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.document import Grid, Row, head
from trigamma.report.words import lines, number

HARDWARE = ("cpu", "memory", "gpu")


def annex(case: Case) -> Grid:
    """Table B.1."""
    model, data, clean = case.config.model, case.config.data, case.summary.model
    size = Phrase(
        "{images} test images of {shape[2]}×{shape[0]}×{shape[1]} pixels, in {present} of the "
        "model's {classes} classes. Clean accuracy {accuracy}.",
        "测试图像 {images} 幅，尺寸 {shape[2]}×{shape[0]}×{shape[1]}，覆盖模型 {classes} "
        "个类别中的 "
        "{present} 个。正常样本准确率 {accuracy}。",
    ).fill(
        images=clean.images,
        shape=case.results.shape,
        present=sum(count > 0 for count in clean.class_counts),
        classes=len(clean.classes),
        accuracy=number(clean.clean_accuracy, clean.clean_accuracy_interval),
    )
    if not model.classifies:
        size = Phrase(
            "{n} test images of {s[2]}×{s[0]}×{s[1]} pixels, without labels.",
            "测试图像 {n} 幅，尺寸 {s[2]}×{s[0]}×{s[1]}，未使用标注。",
        ).fill(n=clean.images, s=case.results.shape)
    trained = Phrase("The model was trained as part of this test.", "该模型在本次测试中训练得到。")
    function = lines(
        case.description("model") or words.NOT_SUPPLIED, trained if model.train else None
    )
    rows: list[Row] = [
        [head(Phrase("Model name", "模型名称")), model.label],
        [head(Phrase("Model version", "模型版本号")), model.version or words.NOT_SUPPLIED],
        [head(Phrase("What the model does", "模型功能描述")), function],
        [
            head(Phrase("Data set", "数据集描述")),
            lines(case.description("data") or words.NOT_SUPPLIED, size),
        ],
        [head(Phrase("Where to get the files", "文件获取地址")), data.source or words.NOT_SUPPLIED],
        [head(Phrase("Test environment", "测试环境说明")), _environment(case)],
    ]
    titles = [head(Phrase("Basic information", "基础信息"), columns=2)]
    return Grid(Phrase("Table B.1 Basic information", "表B.1 基础信息"), (2, 6), rows, titles)


def _environment(case: Case) -> Phrase:
    machines = [record["machine"] for record in case.records.values()]
    hardware = {", ".join(m[key] for key in HARDWARE if key in m) for m in machines}
    software = {", ".join(f"{k} {v}" for k, v in m.items() if k not in HARDWARE) for m in machines}
    return lines(
        *(Phrase("Hardware: {x}", "硬件：{x}").fill(x=text) for text in sorted(hardware)),
        *(
            Phrase("Software: {x}", "软件：{x}").fill(x=text.removeprefix("system "))
            for text in sorted(software)
        ),
    )
