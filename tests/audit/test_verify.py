"""`verify` passes an untouched folder wherever it lies, and names the place of every edit."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pytest
import yaml
from safetensors.numpy import load_file, save_file

from tests.audit.forgery import reseal, rewrite, setting
from tests.evaluated import WEIGHTS
from trigamma.audit.folder import Folder
from trigamma.audit.sources import Sources
from trigamma.audit.verify import verify
from trigamma.data import png
from trigamma.digests import digest_file
from trigamma.errors import InputError
from trigamma.scoring.collect.summary import summarise

PGD = "adversarial/pgd.parquet"


@pytest.fixture
def copy(evaluated, tmp_path):
    return shutil.copytree(evaluated.output, tmp_path / "moved")


@pytest.fixture
def stranger(monkeypatch, tmp_path):
    """An account that has run nothing."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def faults(folder, **options):
    return list(verify(folder, **options)[0].faults)


def rescore(root):
    """As a forger would, so that the scores follow from the edited tables."""
    folder = Folder.open(root)
    summary = summarise(Sources().evaluation(folder), folder)
    (root / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
    rewrite(root / "scores.parquet", lambda _: summary.to_rows())
    reseal(root)


def test_a_moved_folder_passes_with_every_judged_image_replayed(evaluated, copy):
    before = {file: digest_file(file) for file in copy.rglob("*") if file.is_file()}
    done = evaluated.trigamma("verify", copy, "--digest", digest_file(copy / "scores.parquet"))
    judged = [
        *copy.glob("adversarial/*.parquet"),
        *copy.glob("adversarial/[ct]*/*.parquet"),
        *copy.rglob("predictions.parquet"),
        *copy.rglob("triggered.parquet"),
        *(copy / "coverage" / name for name in ("mutants.parquet", "control.parquet")),
    ]
    assert f"{sum(len(pd.read_parquet(file)) for file in judged):,} images" in done.stdout
    assert done.stdout.endswith("Verified.\n")
    assert before == {file: digest_file(file) for file in copy.rglob("*") if file.is_file()}


def test_every_file_is_covered_by_a_digest(copy):
    files = [f for f in copy.rglob("*") if f.is_file() and "logs" not in f.relative_to(copy).parts]
    assert verify(copy, replay=False)[0].counts["files"] == len(files)


def append(path):
    path.write_bytes(path.read_bytes() + b" ")


def through_pandas(path):
    pd.read_parquet(path).iloc[1:].to_parquet(path)


DAMAGE = {
    PGD: through_pandas,
    "adversarial/lrp.parquet": lambda path: path.write_bytes(path.read_bytes()[:100]),
    "adversarial/noise.parquet": lambda path: shutil.copy(path.with_name("pgd.parquet"), path),
    "backdoor/patch/weights.safetensors": lambda path: path.unlink(),
    "controls/retrain/clean-0/training.parquet": lambda path: path.unlink(),
    "coverage/enlarged.parquet": through_pandas,
    "data/train.npy": append,
    "summary.json": append,
    "scores.parquet": lambda path: rewrite(path, setting(0, value=0.5)),
    "report/report.en.html": append,
    "report/report.parquet": lambda path: rewrite(
        path, record=lambda record: record["facts"].update(passed=False)
    ),
}


@pytest.mark.parametrize("file", DAMAGE)
def test_an_edited_or_missing_file_is_named(copy, file):
    DAMAGE[file](copy / file)
    assert file in dict(faults(copy, replay=False))


def fooled(row):
    return row["prediction"] != row["label"]


def right(row):
    return row["label"]


def another(key):
    return lambda row: (row[key] + 1) % 3


WHITE = {"bytes": png.encode(np.full((12, 12, 1), 255, np.uint8)), "path": None}
FORGERIES = {
    "a verdict": (PGD, setting(fooled, resisted=True), "`resisted` does not follow"),
    "a prediction": (PGD, setting(fooled, resisted=True, prediction=right), "the model does not"),
    "a label": (PGD, setting(fooled, resisted=True, label=lambda r: r["prediction"]), "`label`"),
    "failures left out": (PGD, lambda rows: rows.filter(pc.field("resisted")), "are not the 24"),
    "an image over budget": (PGD, setting(0, image=WHITE), "beyond its budget"),
    "no predictions": (PGD, lambda rows: rows.drop_columns("prediction"), "cannot be checked"),
    "a distance": (PGD, setting(0, ssim=0.123), "`ssim` is not that of"),
    "the curve": ("adversarial/curve/breaks.parquet", setting(fooled, epsilon=np.inf), "`epsilon`"),
    "a transfer": (
        "adversarial/transfer/other.parquet",
        setting(-1, prediction=another("prediction")),
        "the model does not",
    ),
    "the seeds": ("model/seeds.parquet", lambda rows: rows[::-1], "not the seeds that"),
    "a poisoned model": (
        "poisoning/flip/retrain/0/predictions.parquet",
        setting(fooled, prediction=right, scores=lambda row: np.eye(3)[row["label"]].tolist()),
        "the model does not",
    ),
    "a poison": ("poisoning/clean/retrain/poison.parquet", setting(0, image=WHITE), "its budget"),
    "a triggered image": ("backdoor/patch/triggered.parquet", setting(0, image=WHITE), "the model"),
    "a failure made the target": (
        "backdoor/patch/triggered.parquet",
        setting(fooled, target=right),
        "`target` is not",
    ),
    "a trigger set cut": ("backdoor/corner/triggered.parquet", lambda rows: rows[1:], "119 rows"),
    "a mutant": (
        "coverage/mutants.parquet",
        setting(lambda row: not row["failed"], failed=True, prediction=another("label")),
        "the model does not",
    ),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_an_edit_is_found_even_with_new_scores_and_digests(copy, forgery):
    file, change, cause = FORGERIES[forgery]
    rewrite(copy / file, change)
    rescore(copy)
    found = faults(copy, replay=cause.startswith(("the model", "cannot")))
    assert any(place == file and cause in what for place, what in found), found
    assert not any("digest is not" in what for _, what in found)


def test_an_attack_cannot_be_passed_off_as_not_applicable(copy):
    skip = {"skipped": ["No.", "否。"], "applicable": False}
    rewrite(copy / PGD, lambda rows: rows[:0], lambda record: record["facts"].update(skip))
    rescore(copy)
    assert "applies to any model" in dict(faults(copy, replay=False))[PGD]


def test_an_edited_score_is_named_even_with_new_digests(evaluated, copy):
    summary = evaluated.summary()
    summary["adversarial"]["gamma1"] += 0.001
    (copy / "summary.json").write_text(json.dumps(summary))
    reseal(copy)
    done = evaluated.trigamma("verify", copy, "--no-replay", check=False)
    assert done.returncode == 1
    assert "summary.json: adversarial.gamma1 is" in done.stdout


def test_settings_that_claim_a_stronger_attack_are_found(copy):
    def claim(record):
        for config in (record["facts"]["config"], record["stamp"]["settings"]["config"]):
            config["adversarial"]["attacks"]["pgd"]["steps"] = 1000

    signed = digest_file(copy / "scores.parquet")
    rewrite(copy / "scores.parquet", record=claim)
    reseal(copy)
    found = dict(faults(copy, replay=False, digest=signed))
    assert "attack.steps = 10, but the settings say 1000" in found[PGD]
    assert "not the one given" in found["scores.parquet"]


def test_another_version_is_noted_and_a_later_format_is_refused(copy):
    def age(record):
        record["machine"]["trigamma"], record["stamp"]["code"] = "0.0.1", "0" * 64

    summary = json.loads((copy / "summary.json").read_bytes())
    del summary["adversarial"]["attacks"]["pgd"]["pixels_changed"]
    (copy / "summary.json").write_text(json.dumps(summary))
    rewrite(copy / "scores.parquet", record=age)
    reseal(copy)
    found, _ = verify(copy)
    assert not found.faults
    assert not found.gaps
    assert "from trigamma 0.0.1" in found.notes[0]
    summary["adversarial"]["gamma1"] = 1.0
    del summary["backdoor"]["status"]
    (copy / "summary.json").write_text(json.dumps(summary))
    reseal(copy)
    [gap] = verify(copy, replay=False)[0].gaps
    assert gap.startswith("2 figures in summary.json")
    assert "adversarial.gamma1 is 1.0" in gap
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trigamma.tables.FORMAT", 2)
        rewrite(copy / "scores.parquet")
    with pytest.raises(InputError, match="format 2"):
        verify(copy)


@pytest.mark.usefixtures("stranger")
def test_without_the_model_it_does_not_pass(evaluated, copy):
    done = evaluated.trigamma("verify", copy, check=False)
    assert done.returncode == 2
    assert "not replayed" in done.stdout
    assert "--trust" in done.stdout
    assert not verify(copy, Sources(trusted=True))[0].gaps


@pytest.mark.usefixtures("stranger")
def test_files_that_are_gone_can_be_supplied(evaluated, copy, tmp_path):
    def relocate(record):
        text = json.dumps(record["facts"]).replace(str(evaluated.folder), str(tmp_path / "gone"))
        record["facts"] = json.loads(text)

    rewrite(copy / "scores.parquet", record=relocate)
    reseal(copy)
    assert "does not exist" in verify(copy, Sources(trusted=True))[0].gaps[0]
    found, _ = verify(copy, Sources(config=evaluated.config))
    assert not found.faults
    assert not found.gaps

    architecture, weights = f"{evaluated.folder}/net.py:net", evaluated.folder / WEIGHTS
    [gap] = verify(copy, Sources(model=architecture, weights=weights, trusted=True))[0].gaps
    assert "adversarial.transfer.other" in gap
    save_file(
        load_file(weights) | {"0.bias": np.ones(8, np.float32)}, tmp_path / "other.safetensors"
    )
    other = Sources(evaluated.config, weights=tmp_path / "other.safetensors")
    assert "not the checkpoint that was tested" in verify(copy, other)[0].gaps[0]
    (tmp_path / "net.py").write_text(
        (evaluated.folder / "net.py").read_text().replace("ReLU", "ELU")
    )
    other = Sources(evaluated.config, model=f"{tmp_path}/net.py:net")
    assert "not the code or file that was tested" in verify(copy, other)[0].gaps[0]


@pytest.mark.parametrize("keys", ["model.architecture", "adversarial.attacks.pgd.method"])
def test_code_that_a_folder_names_is_not_run_unasked(copy, tmp_path, keys):
    mark = tmp_path / "ran"
    (copy / "theirs.py").write_text(f"open({str(mark)!r}, 'w').close()")

    def point(record):
        *path, last = keys.split(".")
        node = record["facts"]["config"]
        for key in path:
            node = node[key]
        node[last] = f"{copy}/theirs.py:net"

    rewrite(copy / "scores.parquet", record=point)
    reseal(copy)
    assert "--trust" in verify(copy)[0].gaps[0]
    assert not mark.exists()


def test_a_file_outside_the_folder_is_not_read(copy, tmp_path):
    shutil.move(copy / PGD, tmp_path / "outside.parquet")
    (copy / PGD).symlink_to(tmp_path / "outside.parquet")
    assert (PGD, "is not a file of this folder") in faults(copy)


def test_an_own_method_is_imported_from_the_auditors_config(copy, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from trigamma.adversarial.methods import pgd\nclass Mine(pgd.PGD): ..."
    )

    def own(record):
        if "config" in record["facts"]:
            record["facts"]["config"]["adversarial"]["attacks"]["pgd"]["method"] = "/gone/m.py:Mine"

    rewrite(copy / "scores.parquet", record=own)
    config = tmp_path / "auditor.yaml"
    config.write_text(
        yaml.safe_dump({"adversarial": {"attacks": {"pgd": {"method": "mine.py:Mine"}}}})
    )
    attacks = Sources(config).evaluation(Folder.open(copy)).adversarial.attacks
    assert type(attacks["pgd"]).__name__ == "Mine"


def test_a_folder_of_something_else_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        verify(tmp_path)
