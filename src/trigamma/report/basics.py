"""Table B.1: the model, the data, and where the jobs ran."""

from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.document import Grid, Row, head
from trigamma.report.words import labelled, lines, number

HARDWARE = ("cpu", "memory", "gpu")
UNDESCRIBED = Phrase("Description not supplied.", "未提供描述。")


def annex(case: Case) -> Grid:
    """Table B.1."""
    model, data = case.config.model, case.config.data
    trained = Phrase("The model was trained as part of this test.", "该模型在本次测试中训练得到。")
    function = lines(case.description("model") or UNDESCRIBED, trained if model.train else None)
    rows: list[Row] = [
        [head(Phrase("Model name", "模型名称")), model.label],
        [head(Phrase("Model version", "模型版本号")), model.version or words.NOT_SUPPLIED],
        [head(Phrase("What the model does", "模型功能描述")), function],
        [head(Phrase("Data set", "数据集描述")), _data(case)],
        [head(Phrase("Where to get the files", "文件获取地址")), data.source or words.NOT_SUPPLIED],
        [head(Phrase("Test environment", "测试环境说明")), _environment(case)],
    ]
    titles = [head(Phrase("Basic information", "基础信息"), columns=2)]
    return Grid(Phrase("Table B.1 Basic information", "表B.1 基础信息"), (2, 6), rows, titles)


def _data(case: Case) -> Phrase:
    clean, (height, width, channels) = case.summary.model, case.results.shape
    text = Phrase(
        "{images} test images of {size} pixels, without labels.",
        "测试图像 {images} 幅，尺寸 {size}，未使用标注。",
    )
    if case.config.model.classifies:
        text = Phrase(
            "{images} test images of {size} pixels, in {present} of the model's {classes} classes. "
            "Clean accuracy {accuracy}.",
            "测试图像 {images} 幅，尺寸 {size}，覆盖模型 {classes} 个类别中的 {present} 个。"
            "正常样本准确率 {accuracy}。",
        )
    measured = text.fill(
        images=clean.images,
        size=f"{channels}×{height}×{width}",
        present=sum(count > 0 for count in clean.class_counts),
        classes=len(clean.classes),
        accuracy=number(clean.clean_accuracy, clean.clean_accuracy_interval),
    )
    return lines(case.description("data") or UNDESCRIBED, measured)


def _environment(case: Case) -> Phrase:
    machines = [record["machine"] for record in case.records.values()]
    hardware = {", ".join(m[key] for key in HARDWARE if key in m) for m in machines}
    software = {", ".join(f"{k} {v}" for k, v in m.items() if k not in HARDWARE) for m in machines}
    return lines(
        *(labelled(Phrase("Hardware", "硬件"), text) for text in sorted(hardware)),
        *(
            labelled(Phrase("Software", "软件"), t.removeprefix("system "))
            for t in sorted(software)
        ),
    )
