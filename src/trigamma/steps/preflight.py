"""Check model, data and settings against each other before any long job."""

from pathlib import Path

from trigamma.adversarial.settings import AdversarialSettings
from trigamma.backdoor.settings import BackdoorSettings
from trigamma.errors import InputError
from trigamma.models.fast import activation_bytes
from trigamma.preflight.attacks import check_attacks
from trigamma.preflight.behaviour import count_outputs, gradient_health, seconds_per_pass
from trigamma.preflight.recipes import check_recipes
from trigamma.preflight.splits import check_agreement, check_labels, count_overlap
from trigamma.preflight.transfer import check_other
from trigamma.preflight.triggers import check_triggers
from trigamma.steps.stored import open_card, open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.recipe import Recipe


def _gradients(health: dict[str, int] | None) -> str:
    if not health:
        return "none: only the attacks that need none will run, and γ1 will be partial"
    if health["zero"] or health["not_finite"]:
        return "of {images} images, {zero} zero and {not_finite} not finite".format(**health)
    return "finite"


def run(
    subject: Subject,
    adversarial: AdversarialSettings | None,
    backdoor: BackdoorSettings | None,
    recipes: dict[str, Recipe],
    splits: list[Path],
    others: list[Path],
) -> Table:
    """A row for each finding. A fault raises `InputError` instead."""
    tables = {path.stem: Table.read(path) for path in splits}
    check_agreement(tables)
    model = subject.fresh(0) if subject.source.train else subject.open()
    examples = open_data(splits[0])[:4]
    outputs = count_outputs(model, examples)
    for name, table in tables.items():
        check_labels(name, table, outputs)
    overlap = {k: count_overlap(k, v, tables["test"]) for k, v in tables.items() if k != "test"}
    if adversarial:
        check_attacks(adversarial, model, examples)
        for (name, source), card in zip(adversarial.transfer.items(), others, strict=True):
            try:
                other = subject.model_copy(update={"source": source}).open()
                check_other(other, open_card(card), examples, outputs, model.multilabel)
            except InputError as error:
                raise InputError(f"adversarial.transfer.{name}: {error}") from None
    if backdoor:
        check_triggers(backdoor, examples, outputs)
    check_recipes(recipes, model, examples)
    findings = {
        "input": "{2}×{0}×{1}".format(*examples.shape),
        "classes": f"{outputs} outputs; every label is one of them",
        "forward pass": "deterministic, and independent of the batch",
        "gradients": _gradients(gradient_health(model, examples)),
        **{f"data.{name}": f"{len(table):,} images" for name, table in tables.items()},
        **{f"overlap with data.{name}": f"{count} test images" for name, count in overlap.items()},
    }
    columns = {"check": list(findings), "finding": list(findings.values())}
    sizes = {
        "images": {name: len(table) for name, table in tables.items()},
        "shape": examples.shape,
        "classes": outputs,
        "parameters": sum(p.numel() for p in model.parameters()),
        "activation_bytes": activation_bytes(model, examples.pixels),
        "seconds_per_pass": seconds_per_pass(model, open_data(splits[0])),
    }
    return Table.of(columns, overlap=overlap, outputs=outputs, sizes=sizes)
