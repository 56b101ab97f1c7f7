"""Check model, data and settings against each other before any long job."""

from pathlib import Path

from trigamma.adversarial.settings import AdversarialSettings
from trigamma.backdoor.settings import BackdoorSettings
from trigamma.data.dataset import describe_shape
from trigamma.errors import naming
from trigamma.models.fast import activation_bytes
from trigamma.preflight.attacks import check_attacks
from trigamma.preflight.behaviour import count_outputs, describe_gradients, gradient_health
from trigamma.preflight.recipes import check_recipes
from trigamma.preflight.sizes import measure_sizes
from trigamma.preflight.splits import check_agreement, check_labels, count_overlap
from trigamma.preflight.transfer import check_other
from trigamma.preflight.triggers import check_triggers
from trigamma.steps.stored import open_card, open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table
from trigamma.training.recipe import Recipe


def run(
    subject: Subject,
    adversarial: AdversarialSettings | None,
    backdoor: BackdoorSettings | None,
    recipes: dict[str, Recipe],
    card: Path,
    splits: list[Path],
    others: list[Path],
) -> Table:
    """A row for each finding. A fault raises `InputError` instead."""
    tables = {path.stem: Table.read(path) for path in splits}
    check_agreement(tables)
    model = subject.fresh(0) if subject.source.train else subject.open()
    test = open_data(splits[0])
    examples = test[:4]
    outputs = count_outputs(model, examples)
    for name, table in tables.items():
        check_labels(name, table, outputs)
    overlap = {k: count_overlap(k, v, tables["test"]) for k, v in tables.items() if k != "test"}
    if adversarial:
        check_attacks(adversarial, model, examples)
        for (name, source), other_card in zip(adversarial.transfer.items(), others, strict=True):
            with naming(f"adversarial.transfer.{name}"):
                other = subject.model_copy(update={"source": source}).open()
                check_other(other, open_card(other_card), examples, outputs, model.multilabel)
    if backdoor:
        check_triggers(backdoor, examples, outputs)
    check_recipes(recipes, model, examples)
    health = gradient_health(model, examples)
    findings = {
        "input": describe_shape(examples.shape),
        "classes": f"{outputs} outputs; every label is one of them",
        "forward pass": "deterministic, and independent of the batch",
        "gradients": describe_gradients(health, open_card(card).gradient_fault),
        **{f"data.{name}": f"{len(table):,} images" for name, table in tables.items()},
        **{f"overlap with data.{name}": f"{count} test images" for name, count in overlap.items()},
    }
    columns = {"check": list(findings), "finding": list(findings.values())}
    sizes = measure_sizes(model, test, tables, outputs, activation_bytes(model, examples.pixels))
    return Table.of(columns, overlap=overlap, outputs=outputs, sizes=sizes)
