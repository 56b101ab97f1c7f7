"""Whether the per-sample tables agree with each other. This holds even if digests were forged."""

import hashlib
from pathlib import PurePath

import numpy as np

from trigamma import layout
from trigamma.adversarial.attack import Attack
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.audit.verdicts import WHOLE_TEST_SET, is_one_of, verdict_tables
from trigamma.data.dataset import Dataset, same_labels
from trigamma.digests import installed_version
from trigamma.evaluation import Evaluation
from trigamma.steps import select_seeds
from trigamma.steps.attacked import seeds_of
from trigamma.tables import Table, read_facts, read_record


def check_samples(folder: Folder, config: Evaluation, findings: Findings) -> None:
    """The data against its pixels, each table against the data, and the pairs against the seeds."""
    for file in folder.record["files"]:
        if is_one_of(file, layout.DATA):
            with findings.reading(folder.place(file)):
                _check_data(folder, file, findings)
    test = folder.table(layout.DATA, split="test")
    for file, table in verdict_tables(folder, findings):
        with findings.reading(folder.place(file)):
            _check_origins(folder.place(file), table, test, findings)
            _check_verdicts(folder.place(file), table, findings)
            _check_extent(folder, file, table, len(test), findings)
            if is_one_of(file, layout.TRIGGER_SET):
                _check_targets(folder, file, table, config, findings)
    if config.adversarial:
        with findings.reading(folder.place(layout.SEEDS)):
            _check_seeds(folder, test, findings)
        for name, attack in config.adversarial.attacks.items():
            with findings.reading(folder.place(layout.PAIRS.format(name=name))):
                _check_pairs(folder, name, attack, test, findings)


def _check_data(folder: Folder, file: str, findings: Findings) -> None:
    table, pixels = folder.table(file), folder.pixels(PurePath(file).stem)
    digests = np.array([hashlib.sha256(image.tobytes()).hexdigest() for image in pixels], object)
    wrong, what = digests != table["sample_digest"], "`sample_digest` is not that of the pixels"
    findings.rows(folder.place(file), wrong, table["sample_id"], what)


def _check_origins(place: str, table: Table, test: Table, findings: Findings) -> None:
    ids = table["sample_id"]
    findings.rows(place, (ids < 0) | (ids >= len(test)), ids, "there is no such test image")
    for key in {"label", "sample_digest"}.intersection(table.rows.column_names):
        wrong = ~same_labels(table[key], test[key][ids])
        findings.rows(place, wrong, ids, f"`{key}` is not the test image's")


def _check_verdicts(place: str, table: Table, findings: Findings) -> None:
    ids, columns = table["sample_id"], table.rows.column_names
    for key in (k for k in columns if k.endswith("scores") and not table.facts.get("diverged")):
        said, scores = table[key.replace("scores", "prediction")], table[key]
        wrong = ~same_labels(said, scores > 0 if said.ndim == 2 else scores.argmax(axis=1))
        findings.rows(place, wrong, ids, f"the prediction does not follow from `{key}`")
    if {"label", "prediction"}.issubset(columns):
        right = same_labels(table["label"], table["prediction"])
        for key, expected in {"resisted": right, "failed": ~right}.items():
            if key in columns:
                what = f"`{key}` does not follow from the label and the prediction"
                findings.rows(place, table[key] != expected, ids, what)


def _check_extent(folder: Folder, file: str, table: Table, images: int, findings: Findings) -> None:
    """Leaving out the rows on which a model fails is the simplest way to flatter it."""
    ids, stamp = table["sample_id"], read_record(folder.root / file)["stamp"]
    if is_one_of(file, *WHOLE_TEST_SET):
        whole = np.array_equal(ids, np.arange(images))
    elif is_one_of(file, layout.CURVE):
        seeds = folder.table(layout.SEEDS)["sample_id"]
        whole = np.array_equal(ids, seeds[: stamp["settings"]["curve"]["samples"]])
    elif is_one_of(file, layout.TRIGGER_SET):
        if table.facts["scenario"] == "scan":
            digests = folder.table(layout.DATA, split="test")["sample_digest"]
            seen = set(digests[read_facts(folder.path(layout.SCAN))["searched"]])
            images = sum(digest not in seen for digest in digests)
        most = stamp["settings"].get("samples", "all")
        whole = len(set(ids)) == len(ids) == (images if most == "all" else min(most, images))
    else:
        return
    if not whole:
        findings.fault(folder.place(file), f"its {len(ids)} rows are not one for each image due")


def _check_targets(
    folder: Folder, file: str, table: Table, config: Evaluation, findings: Findings
) -> None:
    """γ3 leaves out each row whose label is its target, so another target could hide a failure."""
    assert config.backdoor
    name, classes = PurePath(file).parent.name, len(folder.facts(layout.PREDICTIONS)["classes"])
    scenario, trigger = config.backdoor.triggers().get(name, ("scan", None))
    if not trigger:
        due = folder.table(layout.SCAN)["target"][0]
    elif scenario == "probe":
        # It has no target of its own, but one class serves for all its rows.
        due = table["target"][0]
    else:
        due = trigger.targets(table["label"], classes)
    what = "`target` is not the trigger's"
    findings.rows(folder.place(file), table["target"] != due, table["sample_id"], what)


def _check_pairs(
    folder: Folder, name: str, attack: Attack, test: Table, findings: Findings
) -> None:
    place, pairs = (
        folder.place(layout.PAIRS.format(name=name)),
        folder.table(layout.PAIRS, name=name),
    )
    # One that does not apply loses its weight in γ1.
    if not pairs.facts["applicable"] and type(attack).obstacle is Attack.obstacle:
        findings.fault(place, "is marked as not applicable, but applies to any model")
    if pairs.skipped:
        return
    log = folder.path(layout.GENERATOR_LOG, name=name)
    learns_from_test = log.exists() and read_facts(log).get("split") == "test"
    data = Dataset(folder.pixels(), test["label"])
    due = seeds_of(attack, folder.path(layout.SEEDS), data, learns_from_test)
    if not np.array_equal(pairs["sample_id"], due["sample_id"]):
        findings.fault(place, f"its {len(pairs)} rows are not the {len(due)} seeds of the attack")


def _check_seeds(folder: Folder, test: Table, findings: Findings) -> None:
    seeds, clean = folder.table(layout.SEEDS), folder.table(layout.PREDICTIONS)
    place, ids = folder.place(layout.SEEDS), seeds["sample_id"]
    _check_origins(place, seeds, test, findings)
    wrong = ~same_labels(clean["label"], clean["prediction"])[ids]
    findings.rows(place, wrong, ids, "a seed is not classified correctly")
    stamp = read_record(folder.path(layout.SEEDS))["stamp"]
    files = folder.path(layout.DATA, split="test"), folder.path(layout.PREDICTIONS)
    given = stamp["settings"]
    again = select_seeds.run(given["samples"], given["usual"], given["seed"], *files)
    if np.array_equal(again["sample_id"], ids):
        return
    # NumPy does not promise the same random numbers from one version to the next.
    if len(again) == len(seeds) and stamp["libraries"]["numpy"] != installed_version("numpy"):
        findings.note("Another version of NumPy chose the seeds, and this one chooses others.")
    else:
        findings.fault(place, "these are not the seeds that the settings select")
