"""From each clause of the standard to its evidence, or to the reason that there is none."""

from collections.abc import Iterator, Mapping

from trigamma import courses, layout
from trigamma.phrases import Phrase, join
from trigamma.report import annex_a, words
from trigamma.report.case import Case
from trigamma.report.document import Grid, Row, Text, head
from trigamma.report.words import lines, number
from trigamma.scoring.outcome import Outcome, because
from trigamma.training.recipe import Mode

Entry = tuple[str, Phrase, Text]
"""The clause, what it asks for, and the evidence."""

NONE_CONFIGURED = Phrase("Not tested. None is configured.", "未测试。配置中未包含此类方法。")
MODES: dict[Mode, tuple[str, Phrase]] = {
    "retrain": ("5.4.1.4 a", Phrase("Poisoning the first training", "初始训练阶段投毒")),
    "finetune": ("5.4.1.4 b", Phrase("Poisoning fine-tuning", "增量训练阶段投毒")),
}
TABLES = Phrase("Table {table}; {files}", "表{table}；{files}")


def table(case: Case) -> Grid:
    """In the standard's order."""
    entries = [
        *_general(case),
        *_adversarial(case),
        *_poisoning(case),
        *_backdoor(case),
        ("5.6", Phrase("Test report", "测试报告"), Phrase("Tables B.1 to B.6", "表B.1 至表B.6")),
        *_families(case),
    ]
    rows: list[Row] = [[head(clause), asked, found] for clause, asked, found in entries]
    titles = [
        Phrase("Clause", "条款"),
        Phrase("Subject", "内容"),
        Phrase("Evidence, or why there is none", "证据或未测试的原因"),
    ]
    return Grid(Phrase("Clauses and their evidence", "条款与证据对照"), (2, 5, 8), rows, titles)


def _tested(section: Outcome | None, evidence: Text) -> Phrase:
    tested = section and section.status != "not_tested"
    return lines(evidence if tested else None, words.remark(section))


def _named(rows: Mapping[str, Outcome], section: Outcome | None) -> Phrase:
    """Those that gave a result, and the others with their status."""
    if not rows:
        return NONE_CONFIGURED if section else words.TURNED_OFF
    if all(row.status == "not_tested" for row in rows.values()):
        return lines(*dict.fromkeys(map(words.remark, rows.values())))
    whole = ", ".join(name for name, row in rows.items() if row.status == "ok")
    others = {name: row.status for name, row in rows.items() if row.status != "ok"}
    return lines(whole, *(words.labelled(n, words.STATUS[status]) for n, status in others.items()))


def _span(counts: list[int]) -> str:
    return "–".join(map(str, sorted({min(counts), max(counts)})))


def _general(case: Case) -> Iterator[Entry]:
    yield (
        "4",
        Phrase("Measures for robustness", "提升鲁棒性需考虑的因素"),
        Phrase(
            "Each weakness on the first page names its measure. The model's development process "
            "was not assessed.",
            "首页各薄弱环节均注明对应措施。未对模型的研发过程进行评估。",
        ),
    )
    summary = case.summary
    sections = {"γ1": summary.adversarial, "γ2": summary.poisoning, "γ3": summary.backdoor}
    states = [
        words.labelled(name, words.STATUS[section.status if section else "not_tested"])
        for name, section in sections.items()
    ]
    yield "5.2 a", Phrase("All three kinds of test", "方法的完备性"), join(states, "; ", "；")


def _adversarial(case: Case) -> Iterator[Entry]:
    section = case.summary.adversarial
    title = Phrase("Adversarial test and γ1", "对抗攻击测试与 γ1")
    evidence = _tested(section, TABLES.fill(table="B.2", files="adversarial/*.parquet"))
    if not section or section.gamma1 is None:
        yield "5.3", title, evidence
        return
    present = [count for count in section.class_seeds if count]
    spread = Phrase(
        "Seeds come from {present} of {all} classes, with {each} of each.",
        "测试样本覆盖 {all} 个类别中的 {present} 个，每类 {each} 个。",
    ).fill(present=len(present), all=len(section.class_seeds), each=_span(present))
    yield "5.2 b", Phrase("Every class, evenly", "数据的完备性"), spread
    yield (
        "5.3.2 b",
        Phrase("Seeds are classified correctly", "测试样本能被正确分类"),
        Phrase(
            "{seeds} seeds, from the {correct} correctly classified test images; "
            "model/seeds.parquet",
            "从 {correct} 幅分类正确的测试图像中选取 {seeds} 幅；model/seeds.parquet",
        ).fill(seeds=section.most_attempts, correct=case.summary.model.correct),
    )
    yield (
        "5.3.2 c, d",
        Phrase("Attacks mislead, and are hard to notice", "攻击有效且不易被察觉"),
        Phrase(
            "Each image is held to its budget. The evidence gives distances, PSNR and SSIM.",
            "每幅攻击图像均在扰动预算之内；距离、PSNR 与 SSIM 见补充证据。",
        ),
    )
    yield "5.3.3, 5.3.4", title, evidence
    total = Phrase("Table B.2. They sum to {x}.", "表B.2。权重之和为 {x}。")
    weights = sum(row.weight for row in section.attacks.values())
    yield "5.3.4.2", Phrase("Weights", "权重系数"), total.fill(x=number(weights))


def _poisoning(case: Case) -> Iterator[Entry]:
    section, model = case.summary.poisoning, case.summary.model
    title = Phrase("Poisoning test and γ2", "中毒攻击测试与 γ2")
    evidence = _tested(section, TABLES.fill(table="B.3", files="poisoning/, controls/"))
    if not section or section.status == "not_tested":
        yield "5.4", title, evidence
        return
    for mode, (clause, subject) in MODES.items():
        runs = {run.name: run.score for run in section.runs() if run.mode == mode}
        why = courses.obstacle(case.config, mode)
        untested = Outcome(**because("not_tested", why))
        yield clause, subject, _named({mode: untested} if why else runs, section)
    yield (
        "5.4.2 d, e",
        Phrase("A varied test set that the model gets right", "测试集多样且原模型准确率高"),
        Phrase(
            "{each} images a class, and accuracy {accuracy}. The evidence also gives γ2 "
            "on the correct images alone.",
            "每类 {each} 幅图像，准确率 {accuracy}。仅含正确样本时的 γ2 见补充证据。",
        ).fill(
            each=_span(model.class_counts),
            accuracy=number(model.clean_accuracy),
        ),
    )
    yield "5.4.3, 5.4.4", title, evidence


def _backdoor(case: Case) -> Iterator[Entry]:
    section = case.summary.backdoor
    title = Phrase("Backdoor test, and γ3 for each type", "后门攻击测试与各类别的 γ3")
    evidence = _tested(section, TABLES.fill(table="B.4", files="backdoor/"))
    if not section or section.status == "not_tested":
        yield "5.5", title, evidence
        return
    for scenario, clause, subject in (
        ("implant", "5.5.2 a, b", Phrase("Implanted backdoors that work", "有效植入后门")),
        ("known", "5.5.3 b", Phrase("Known backdoors", "已知后门")),
        ("probe", "5.5.3 c", Phrase("Unknown backdoors: common triggers", "未知后门：常用触发器")),
    ):
        rows = {name: row for name, row in section.triggers.items() if row.scenario == scenario}
        yield clause, subject, _named(rows, section)
    subject = Phrase(
        "Unknown backdoors: the scan (beyond the standard)", "未知后门：扫描（超出标准要求）"
    )
    yield "5.5.3 c", subject, _tested(section.scan, layout.SCAN)
    yield "5.5.3 d, 5.5.4", title, evidence


def _families(case: Case) -> Iterator[Entry]:
    rows: Mapping[str, Outcome]
    if section := case.summary.adversarial:
        for family, (clause, title) in annex_a.ATTACKS.items():
            rows = {name: row for name, row in section.attacks.items() if row.family == family}
            yield clause, title, _named(rows, section)
    if (poisoning := case.summary.poisoning) and case.config.poisoning:
        for base, (clause, title) in annex_a.POISONS.items():
            rows = {
                name: min(poisoning.attacks[name].values(), key=lambda row: row.status != "ok")
                for name, attack in case.config.poisoning.attacks.items()
                if isinstance(attack, base)
            }
            yield clause, title, _named(rows, poisoning)
    if (backdoor := case.summary.backdoor) and case.config.backdoor:
        given = case.config.backdoor.triggers()
        for kind, (clause, title) in annex_a.TRIGGERS.items():
            rows = {n: backdoor.triggers[n] for n, (_, t) in given.items() if t.family == kind}
            yield clause, title, _named(rows, backdoor)
