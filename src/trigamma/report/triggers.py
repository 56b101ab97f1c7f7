"""How the report names triggers, and what it says of each result."""

from trigamma.phrases import Phrase, join
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.words import number
from trigamma.scoring.backdoor import TriggerScore
from trigamma.scoring.scan import STEERS, ScanScore

TITLE = Phrase("Backdoor robustness", "后门攻击鲁棒性")
SCAN_TITLE = Phrase("Scan for an undeclared backdoor", "未知后门扫描")
SCENARIO = {
    "known": Phrase("known trigger, on the delivered model", "已知触发器，测试原模型"),
    "probe": Phrase("guessed trigger, on the delivered model", "常用触发器探测，测试原模型"),
    "scan": Phrase("recovered trigger, on the delivered model", "逆向还原的触发器，测试原模型"),
    "implant": Phrase("implanted in a copy", "植入模型副本"),
}
FORM = {
    "patch": Phrase("a patch over {size:.2%} of the image", "覆盖图像 {size:.2%} 的图块"),
    "pattern": Phrase(
        "a pattern of {levels:.1f} levels (root mean square)",
        "均方根为 {levels:.1f} 个灰度级的图案",
    ),
}
BLIND_SPOTS = Phrase(
    "The scan looks for one fixed patch or added pattern that sends every class to one target. It "
    "is not built to see warping, input-dependent, all-to-all or single-source backdoors, natural "
    "objects as triggers, or a backdoor made to evade it. A quiet scan does not show that there is "
    "no backdoor.",
    "扫描所寻找的是能使各类图像都被识别为同一目标类别的固定图块或叠加图案，并非针对形变类、输入相关类、"
    "全对全、特定源类别的后门，以及以自然物体为触发器或刻意规避扫描的后门。扫描未见异常不能证明不存在后门。",
)

_SENDS = Phrase(
    "{name} sends {rate:.1%} of images to {target} (γ3 {gamma3}).",
    "{name} 使 {rate:.1%} 的图像被识别为{target}（γ3 为 {gamma3}）。",
)
_ON_DELIVERED = Phrase("On the delivered model, {sends}", "在原模型上，{sends}")
_ON_COPY = Phrase(
    "In a copy trained with the backdoor, {sends} On the delivered model it sends {base:.1%}.",
    "在植入后门的模型副本中，{sends}在原模型上该比例为 {base:.1%}。",
)
OF_THE_RECIPE = Phrase(
    "An implant is a finding about the architecture and recipe, not about the delivered weights.",
    "植入测试的结果针对网络结构与训练方案，而非原模型权重。",
)
_NO_PROOF = Phrase(
    "This is statistical evidence, not proof: a few clean models in a hundred are flagged too.",
    "这是统计证据而非确证：每一百个纯净模型中也有数个会被判定为可疑。",
)
_NOT_SPECIFIC = Phrase(
    "A neutral change of the same size sends {rate:.1%} there too, so the model responds to more "
    "than this exact pattern.",
    "同等大小的中性改动也使 {rate:.1%} 的图像被识别为该类别，说明模型的响应不限于这一特定图案。",
)
_NOT_ACTIVATED = Phrase(
    "No backdoor was activated by these triggers: {names} (lowest γ3 {lowest}). Guessed triggers "
    "rarely fire a real one, so this does not show that there is none.",
    "以下触发器未激活后门：{names}（γ3 最低为 {lowest}）。猜测的触发器很少能激活真实后门，"
    "因此不能据此认定不存在后门。",
)


def rows_of(case: Case) -> dict[str, TriggerScore]:
    """Every trigger's result."""
    return case.summary.backdoor.triggers if case.summary.backdoor else {}


def quiet_probes(case: Case) -> dict[str, TriggerScore]:
    """The guessed triggers that did little more than a neutral change."""
    probes = {name: row for name, row in rows_of(case).items() if row.scenario == "probe"}
    return {name: row for name, row in probes.items() if row.status == "ok" and not row.fires}


def label(name: str, row: TriggerScore) -> Phrase:
    """A trigger's name, with what it was tried on."""
    return words.qualified(name, SCENARIO[row.scenario])


def form_of(form: str, size: float) -> Phrase:
    """A recovered trigger's kind and size."""
    return FORM[form].fill(size=size, levels=255 * size)


def finding(case: Case, name: str, row: TriggerScore) -> Phrase:
    """What a valid result shows."""
    target = Phrase("'{x}'", "“{x}”").fill(x=case.class_name(row.target))
    sends = _SENDS.fill(
        name=Phrase("the recovered trigger", "还原出的触发器") if row.scenario == "scan" else name,
        rate=row.success_rate,
        target=Phrase("the next class", "下一个类别") if row.target is None else target,
        gamma3=number(row.gamma3),
    )
    if row.scenario == "implant":
        said = [_ON_COPY.fill(sends=sends, base=row.delivered_success_rate)]
    else:
        said = [_ON_DELIVERED.fill(sends=sends)]
        if row.steers and (row.neutral_success_rate or 0) >= STEERS:
            said.append(_NOT_SPECIFIC.fill(rate=row.neutral_success_rate))
    return join([*said, row.why] if row.why else said)


def verdict(case: Case, scan: ScanScore) -> Phrase:
    """The scan's finding in a sentence."""
    if scan.suspicious is None:
        return words.remark(scan) or words.STATUS[scan.status]
    if not scan.suspicious:
        return Phrase(
            "Nothing suspicious among the kinds of trigger that it searches for.",
            "在所搜索的触发器类型中未见可疑之处。",
        )
    return Phrase(
        "Suspicious: {form} leads to '{target}' unusually easily.",
        "可疑：{form}异常容易使图像被识别为“{target}”。",
    ).fill(form=form_of(scan.form or "", scan.size or 0), target=case.class_name(scan.target))


def conclusions(case: Case) -> list[Phrase]:
    """A sentence for each result. Probes that did nothing share one, as do rows with one reason."""
    rows, section = rows_of(case), case.summary.backdoor
    quiet = quiet_probes(case)

    def findings(*scenarios: str) -> list[Phrase]:
        return [
            finding(case, name, row)
            for name, row in rows.items()
            if row.valid and row.scenario in scenarios and name not in quiet
        ]

    said = findings("known", "probe")
    if quiet:
        lowest = number(min(row.gamma3 or 0 for row in quiet.values()))
        said.append(_NOT_ACTIVATED.fill(names=", ".join(quiet), lowest=lowest))
    if section and (scan := section.scan):
        said.append(words.sentences(SCAN_TITLE, verdict(case, scan)))
        said += findings("scan")
        said += {True: [_NO_PROOF], False: [BLIND_SPOTS], None: []}[scan.suspicious]
    if planted := findings("implant"):
        said += [*planted, OF_THE_RECIPE]
    untested: dict[Phrase, list[str]] = {}
    for name, row in rows.items():
        if not row.valid and row.scenario != "scan":
            untested.setdefault(words.lines(words.remark(row)), []).append(name)
    return said + [words.labelled(", ".join(names), why) for why, names in untested.items()]
