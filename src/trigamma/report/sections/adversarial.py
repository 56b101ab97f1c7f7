"""Clause 5.3 in the report."""

from trigamma.adversarial.blind import Interference
from trigamma.phrases import Phrase, join
from trigamma.report import annex_a, methods, words
from trigamma.report.case import Case, Weakness
from trigamma.report.cautions import cautions_about_attacks
from trigamma.report.document import Block, Cell, Grid, Row, Text, head
from trigamma.report.evidence import adversarial as details
from trigamma.report.words import lines, number, score
from trigamma.scoring.adversarial import AttackScore

METHOD = Phrase("Attack method {n}", "攻击方法{n}")


def headline(case: Case) -> list[Row]:
    """γ1 is never shown without the worst case."""
    name = Phrase("γ1, adversarial robustness", "γ1 对抗攻击鲁棒性")
    if not (section := case.summary.adversarial):
        return [[head(name), words.TURNED_OFF]]
    worst = Phrase(
        "Worst case: seeds that resist every attack tried on them",
        "最坏情况：抵抗住所受全部攻击的样本比例",
    )
    return [
        [head(name), words.gauge(section, "gamma1")],
        [head(worst), words.gauge(section, "worst_case")],
    ]


def scope(case: Case) -> list[Phrase]:
    """The budgets and counts without which the headline figures mean nothing."""
    if not (section := case.summary.adversarial) or not section.ran:
        return []
    budgets = dict.fromkeys(words.both(_bound(case, name)) for name in section.strongest)
    text = Phrase(
        "γ1 weighs {count} attack{s} on up to {seeds} seeds, which are correctly classified test "
        "images. The budget of the strongest is {budgets}, and table B.2 gives them all.",
        "γ1 由 {count} 种攻击加权得到，每种至多测试 {seeds} 个被正确分类的样本；"
        "其中最强攻击的扰动预算为 {budgets}，各攻击的预算见表B.2。",
    ).fill(
        count=len(section.ran),
        s="s" * (len(section.ran) > 1),
        seeds=section.most_attempts,
        budgets=join(list(budgets), " or ", " 或 "),
    )
    return [text]


def cautions(case: Case) -> list[Phrase]:
    """What makes the headline figures look better than they are."""
    return cautions_about_attacks(case.summary.adversarial, case.summary.model.classes)


def weaknesses(case: Case) -> list[Weakness]:
    """The most harmful attack, and the most harmful one that needs no access to the model."""
    attacks = case.summary.adversarial.attacks if case.summary.adversarial else {}
    finding = Phrase(
        "{name} ({budget}) changes the answer for {share:.1%} of correctly classified images.",
        "{name}（{budget}）使 {share:.1%} 的正确分类图像改变了结果。",
    )
    measures = {
        False: Phrase("4.1 c, 4.2 a: adversarial training", "4.1 c、4.2 a：对抗训练"),
        True: Phrase("4.2 d: training on such interference", "4.2 d：针对此类干扰进行训练"),
    }
    found = []
    for blind, measure in measures.items():
        lost = {
            name: 1 - row.resistance
            for name, row in attacks.items()
            if row.resistance is not None and (row.tier == 1) == blind
        }
        if lost:
            name = max(lost, key=lambda name: lost[name])
            text = finding.fill(name=name, share=lost[name], budget=_bound(case, name))
            found.append(Weakness(lost[name], text, measure))
    return found


def annex(case: Case) -> Grid:
    """Table B.2."""
    caption = Phrase("Table B.2 Adversarial attacks", "表B.2 对抗攻击")
    section, settings = case.summary.adversarial, case.config.adversarial
    titles = [head(words.ADVERSARIAL, columns=3)]
    if not section or not settings:
        return Grid(caption, (2, 2, 6), [[Cell(words.TURNED_OFF, columns=3)]], titles)
    bound = Phrase("Budget: {budget}.", "扰动预算：{budget}。")
    rows: list[Row] = []
    for n, (name, row) in enumerate(section.attacks.items(), 1):
        description = lines(
            methods.describe_attack(settings.attacks[name], case.results.shape),
            join([annex_a.ATTACKS[row.family].cited, bound.fill(budget=_budget(case, name))]),
        )
        rows += [
            [head(lines(METHOD.fill(n=n), name), 4), head(words.METHOD_DESCRIPTION), description],
            [head(Phrase("Attacks in all", "攻击总次数")), words.count(row.attempts)],
            [head(Phrase("Attacks resisted", "抗攻击成功次数")), _resisted(row)],
            [head(words.ROBUSTNESS), score(row, "resistance")],
        ]
    for name, outcome in section.not_applicable.items():
        absent = Phrase("Not applicable, and has no weight. {why}", "不适用，不参与加权。{why}")
        rows.append([head(name, columns=2), absent.fill(why=outcome.why)])
    weights = "; ".join(f"{name} {row.weight:.4f}" for name, row in section.attacks.items())
    rows += [
        [head(Phrase("Weight of each attack", "每类攻击的权重系数"), columns=2), weights or "—"],
        [head(words.ROBUSTNESS, columns=2), score(section, "gamma1")],
    ]
    return Grid(caption, (2, 2, 6), rows, titles)


def statistics(case: Case) -> list[Row]:
    """Its rows of table B.5. An attack that failed is one that was resisted."""
    name = Phrase("Adversarial attacks", "对抗攻击")
    if not (section := case.summary.adversarial):
        return [[head(name), Cell(words.TURNED_OFF, columns=4)]]
    attacks = section.attacks
    body: list[Row] = [
        [
            head(words.labelled(METHOD.fill(n=n), key)),
            words.count(row.attempts),
            _resisted(row),
            words.brief(row, "resistance"),
        ]
        for n, (key, row) in enumerate(attacks.items(), 1)
    ]
    return [
        [
            head(name, len(attacks) + 2),
            head(""),
            head(Phrase("Attacks", "攻击次数")),
            head(Phrase("Failed attacks (resisted)", "失败攻击次数")),
            head(words.ROBUSTNESS_INDEX),
        ],
        *body,
        [
            head(Phrase("Overall (weighted)", "总体指标（加权）")),
            str(sum(row.attempts for row in attacks.values())),
            str(sum(row.resisted for row in attacks.values())),
            words.brief(section, "gamma1"),
        ],
    ]


def conclusion(case: Case) -> Phrase:
    """Its paragraph of table B.6."""
    section = case.summary.adversarial
    if not section or section.gamma1 is None:
        return words.untested(words.ADVERSARIAL, section)
    text = Phrase(
        "Adversarial robustness γ1 is {gamma1}. The worst case is {worst}: of {seeds} seeds, "
        "{survivors} resisted every attack tried on them. Stronger attacks or larger budgets can "
        "only lower it.",
        "对抗攻击鲁棒性 γ1 为 {gamma1}。最坏情况为 {worst}：{seeds} 个测试样本中有 {survivors} 个"
        "抵抗住所受的全部攻击。更强的攻击或更大的扰动预算只会使该比例下降。",
    ).fill(
        gamma1=number(section.gamma1),
        worst=number(section.worst_case),
        seeds=section.seeds,
        survivors=round(section.seeds * (section.worst_case or 0)),
    )
    return lines(text, *scope(case), words.remark(section), *cautions(case))


def evidence(case: Case) -> list[Block]:
    """What goes beyond Annex B."""
    section = case.summary.adversarial
    return details.blocks(case, section) if section and section.gamma1 is not None else []


def _resisted(row: AttackScore) -> str:
    return str(row.resisted) if row.attempts else "—"


def _bound(case: Case, name: str) -> Text:
    """A shift or a rotation is best told in its own terms."""
    assert case.config.adversarial
    attack, shape = case.config.adversarial.attacks[name], case.results.shape
    if isinstance(attack, Interference) and attack.epsilon is None:
        return attack.bound(shape)
    return str(attack.budget(shape))


def _budget(case: Case, name: str) -> Text:
    assert case.config.adversarial
    budget = str(case.config.adversarial.attacks[name].budget(case.results.shape))
    if (bound := _bound(case, name)) == budget:
        return budget
    text = Phrase("{bound}, within {budget}", "{bound}，且不超过 {budget}")
    return text.fill(bound=bound, budget=budget)
