"""Every format says the same, in plain text, with every glyph."""

import ast
import itertools
import re
import shutil
import subprocess
import warnings
from io import BytesIO
from pathlib import Path

import docx
import pypdf
import pytest

import trigamma
from tests.evaluated import ALL_AWKWARD, AWKWARD, DATA, WEIGHTS
from tests.report.reading import Page, pages_of, squeezed, text_of
from trigamma.digests import digest_file
from trigamma.report import charts, fonts
from trigamma.report.document import Document, Figure, Grid, Paragraph, say
from trigamma.report.render import render

FILES = list(itertools.product(["zh", "en"], ["html", "docx", "pdf"]))
CHINESE = re.compile("[\u4e00-\u9fff]")
ANNEX_B = (
    "基础信息 模型名称 模型版本号 模型功能描述 数据集描述 文件获取地址 测试环境说明 "
    "对抗攻击鲁棒性 攻击方法1 攻击方法说明 攻击总次数 抗攻击成功次数 模型鲁棒性 每类攻击的权重系数 "
    "中毒攻击鲁棒性 是否进行中毒攻击 测试集描述 测试集数据量 采用的量化指标 "
    "在原模型下的测试指标Fori 在中毒模型下的测试指标Fpoi 模型鲁棒性 "
    "后门攻击鲁棒性 攻击类别1 攻击方法说明 测试集数据量 采用的量化指标 模型鲁棒性 "
    "统计表 对抗攻击 攻击次数 失败攻击次数 模型鲁棒性指标 总体指标 中毒攻击 后门攻击 测试结论"
)


def in_order(parts, text):
    position = 0
    for part in map(squeezed, parts):
        assert part in text[position:], part
        position = text.index(part, position) + len(part)


@pytest.mark.parametrize(("language", "form"), FILES)
def test_the_figures_are_those_of_the_summary(evaluated, rendered, language, form):
    summary, text = evaluated.summary(), text_of(rendered(language, form), form)

    def shown(row, key):
        return "{:.3f} [{:.3f}, {:.3f}]".format(row[key], *row[f"{key}_interval"])

    adversarial, triggers = summary["adversarial"], summary["backdoor"]["triggers"]
    parts = [shown(summary["model"], "clean_accuracy"), "γ1", shown(adversarial, "gamma1")]
    parts += [shown(adversarial, "worst_case"), "γ2", shown(summary["poisoning"], "gamma2")]
    parts += [f"{summary['coverage']['before']:.3f} → {summary['coverage']['after']:.3f}", "B.2"]
    for name, row in adversarial["attacks"].items():
        parts += [name, str(row["attempts"]), str(row["resisted"]), shown(row, "resistance")]
    parts += [f"{name} {row['weight']:.4f}" for name, row in adversarial["attacks"].items()]
    run = summary["poisoning"]["attacks"]["flip"]["retrain"]
    parts += ["B.3", *(shown(run, key) for key in ("f_original", "f_poisoned", "gamma2")), "B.4"]
    for name, row in triggers.items():
        parts += [name, str(row["images"]), shown(row, "gamma3")]
    files = [
        evaluated.folder / WEIGHTS,
        evaluated.folder / DATA,
        evaluated.output / "scores.parquet",
    ]
    in_order([*parts, "B.5", "B.6", *map(digest_file, files)], text)


@pytest.mark.parametrize(("language", "form"), FILES)
def test_awkward_names_stay_text(case, rendered, language, form):
    text = text_of(rendered(language, form), form)
    assert text.count(squeezed(ALL_AWKWARD)) >= 7
    for name in [WEIGHTS, DATA, *case.summary.model.classes]:
        assert squeezed(name) in text
    if form == "html":
        assert not Page(rendered(language, form)).tags & {"script", "b"}


@pytest.mark.parametrize("form", ["html", "docx", "pdf"])
def test_annex_b_has_the_standards_headings_in_order(rendered, form):
    text = text_of(rendered("zh", form), form)
    in_order(["北区实验室", "仅对被测样品有效", *ANNEX_B.split(), "签字", "报告结束"], text)


def test_nothing_is_untranslated_and_every_table_is_whole(document):
    for text in document.texts():
        assert not CHINESE.search(say(text, "en")), text
        assert not re.search("[A-Za-z]+( [a-z]{2,}){3}", say(text, "zh")), text
    assert all(list(block.slots()) for block in document.blocks if isinstance(block, Grid))
    assert sum(isinstance(block, Figure) for block in document.blocks) >= 3


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "installed", list)


@pytest.mark.usefixtures("no_system_fonts")
def test_the_packages_fonts_have_every_character_of_its_phrases():
    texts = [
        node.value
        for file in Path(trigamma.__file__).parent.rglob("*.py")
        for call in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "Phrase"
        for node in ast.walk(call)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert len(texts) > 400
    assert fonts.for_text("".join(texts))[1] == set()


@pytest.mark.usefixtures("no_system_fonts")
def test_charts_draw_any_name_without_a_box_or_mathematics():
    def drawn(*names):
        with warnings.catch_warnings(action="error"):
            series = {name: ([0, 1], [0, 1]) for name in names}
            shares = dict.fromkeys(names, (0.5, (0.4, 0.6)))
            figures = charts.curves("", series, names[0], ""), charts.bars("", shares, names[0])
            return [figure.draw("zh") for figure in figures]

    drawn(*AWKWARD, "_hidden", "鲁棒性 ∞ γ", "\x00\u202e")
    assert drawn("龘") == drawn("[U+9F98]")
    assert drawn("$x$") != drawn("$ x$") != drawn("x")


@pytest.mark.parametrize("language", ["zh", "en"])
def test_the_pdf_embeds_only_the_packages_fonts_and_numbers_its_pages(rendered, language):
    pages = pages_of(pdf := rendered(language, "pdf"))
    for n, page in enumerate(pages, 1):
        footer = f"第{n}页，共{len(pages)}页" if language == "zh" else f"Page{n}of{len(pages)}"
        assert footer in squeezed(page)
        assert "R-1" in page
    for font in pypdf.PdfReader(BytesIO(pdf)).pages[0]["/Resources"]["/Font"].values():
        assert re.search(r"\+(Report|Heavy|Symbols)", font["/BaseFont"])
        assert {"/FontFile2", "/FontFile3"} & set(font["/DescendantFonts"][0]["/FontDescriptor"])


@pytest.mark.usefixtures("no_system_fonts")
@pytest.mark.parametrize("form", ["html", "docx", "pdf"])
def test_characters_that_cannot_be_shown_are_spelt_out(form):
    document = Document("T", "", [Paragraph("a\x00\x1b\u202eb 龘")])
    rare = "[U+9F98]" if form == "pdf" else "龘"
    assert f"a[U+0000][U+001B][U+202E]b{rare}" in text_of(render(document, "en", form), form)


def test_the_docx_is_made_of_real_tables_and_styles(document, rendered):
    file = docx.Document(BytesIO(rendered("en", "docx")))
    grids = [block for block in document.blocks if isinstance(block, Grid)]
    assert [len(table.rows) for table in file.tables] == [len(grid.cells()) for grid in grids]
    attacks = next(
        table for table in file.tables if table.cell(0, 0).text.startswith("Adversarial")
    )
    assert {attacks.cell(row, 0).text for row in range(1, 5)} == {"Attack method 1\nnoise"}
    assert "Test record (Annex B)" in [
        p.text for p in file.paragraphs if p.style.name == "Heading 1"
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_docx_and_numbers_its_pages(rendered, tmp_path):
    (tmp_path / "r.docx").write_bytes(rendered("en", "docx"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "r.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    pages = pypdf.PdfReader(tmp_path / "r.pdf").pages
    assert f"Page {len(pages)} of {len(pages)}" in pages[-1].extract_text()
    assert "End of report" in pages[-1].extract_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_loads_with_no_error_or_request_and_fits_a_phone(rendered, tmp_path):
    from playwright.sync_api import sync_playwright

    (file := tmp_path / "r.html").write_bytes(rendered("zh", "html"))
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, seen = browser.new_page(), []
        for event in ("pageerror", "console", "dialog", "requestfailed"):
            page.on(event, lambda what: seen.append(what))
        page.on("request", lambda request: seen.append(request.url))
        page.goto(file.as_uri())
        page.evaluate("document.fonts.ready.then(() => 0)")
        assert [url for url in seen if not str(url).startswith("data:")] == [file.as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        loaded = page.evaluate("[...document.fonts].map(font => [font.family, font.status])")
        assert dict(loaded)["Report"] == "loaded"
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            cells = "[...document.querySelectorAll('td, th')]"
            assert not page.evaluate(f"{cells}.some(c => c.scrollWidth > c.clientWidth + 1)")
        browser.close()
