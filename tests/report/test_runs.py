"""The report within the workflow, and on models with very few and very many classes."""

import shutil
import zipfile
from io import BytesIO

import numpy as np
import pypdf
import pytest
import torch
from safetensors.torch import save_model

from tests.evaluated import SECTIONS
from tests.report.reading import case_of, text_of
from tests.workspaces import Workspace
from trigamma.errors import InputError
from trigamma.planning.config import load_config
from trigamma.planning.report import check_report
from trigamma.report import fonts
from trigamma.report.compose import compose
from trigamma.report.document import Grid, say
from trigamma.report.render import render


def test_report_settings_rerun_only_the_report_and_thresholds_set_the_status(evaluated, tmp_path):
    user = Workspace(shutil.copytree(evaluated.folder, tmp_path / "copy"))

    def run(status):
        before = {file: file.stat().st_mtime_ns for file in user.output.rglob("*.parquet")}
        done = user.trigamma("run", "my.yaml", "--cores", "1", check=False)
        assert done.returncode == status, done.stderr
        return {file.name for file, time in before.items() if file.stat().st_mtime_ns != time}

    report = {"languages": ["zh"], "formats": ["docx"], "number": "R-2", "issued": "2030-01-02"}
    user.configure(**SECTIONS | {"report": report, "thresholds": {"worst_case": 0.999}})
    assert run(3) == {"report.parquet"}
    assert run(3) == set()
    assert {file.name for file in user.output.glob("report/*")} == {
        "report.parquet",
        "report.zh.docx",
    }
    text = text_of((user.output / "report/report.zh.docx").read_bytes(), "docx")
    assert all(part in text for part in ("R-2", "2030-01-02", "：未通过", "≥0.999"))

    user.snakemake("--report", "made.zip")
    with zipfile.ZipFile(user.folder / "made.zip") as made:
        assert any(name.endswith("report.zh.docx") for name in made.namelist())
        assert b"tables B.1 to B.6" in made.read("made/report.html")


def test_a_missing_pdf_library_stops_the_run_before_any_job(workspace):
    (workspace.folder / "weasyprint.py").write_text("raise ImportError")
    workspace.configure(report={"formats": ["pdf"]})
    done = workspace.snakemake(check=False)
    assert done.returncode
    assert "pip install 'trigamma[pdf]'" in done.stderr
    assert not list(workspace.output.rglob("*.parquet"))


def test_a_character_that_no_font_has_is_named_with_the_mend(workspace, monkeypatch):
    monkeypatch.setattr(fonts, "installed", list)

    def check(**report):
        check_report(load_config([workspace.configure(report=report).config]))

    check(formats=["pdf"], laboratory="测试机构")
    check(formats=["html", "docx"], laboratory="測試機構")
    with pytest.raises(InputError, match=r"構 機 測 試.*apt install fonts-noto-cjk"):
        check(formats=["pdf"], laboratory="測試機構")


@pytest.mark.parametrize("classes", [2, 1000])
def test_a_report_on_few_or_many_classes_with_tests_that_cannot_run(workspace, classes):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(144, classes))
    images = np.random.default_rng(0).integers(0, 256, (300, 12, 12, 1), np.uint8)
    labels = network((torch.tensor(images) / 255 - 0.5) / 0.25).argmax(1).numpy()
    np.savez(workspace.folder / "test.npz", x=images, y=labels)
    save_model(network, str(workspace.folder / "weights.safetensors"))
    (workspace.folder / "net.py").write_text(
        "from torch import nn\nnet = lambda: nn.Sequential(nn.Flatten(), nn.Linear(144, "
        f"{classes}))"
    )
    workspace.run(
        data={"test": "test.npz", "classes": [f"a long class name {k}" for k in range(classes)]},
        adversarial={"attacks": {"fgsm": {"method": "fgsm"}}, "curve": False},
        poisoning=True,
    )
    document = compose(case_of(workspace))
    grids = {say(b.caption, "en"): b for b in document.blocks if isinstance(b, Grid)}
    assert max(len(grid.widths) for grid in grids.values()) <= 13
    assert max(len(say(text, "en")) for text in document.texts()) < 800
    conclusion = " ".join(text.en for [text] in grids["Table B.6 Conclusion"].rows)
    assert "Not tested. No training or incremental data" in conclusion
    assert "Not tested. It is turned off" in conclusion
    assert "No iterative attack was run" in conclusion
    assert (f"have no seed ({classes - len(set(labels))})" in conclusion) == (classes == 1000)
    assert len(pypdf.PdfReader(BytesIO(render(document, "zh", "pdf"))).pages) <= 8
