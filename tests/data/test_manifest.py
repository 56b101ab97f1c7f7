import numpy as np
import openpyxl
import pytest

from trigamma.errors import InputError


@pytest.fixture(autouse=True)
def _images(pixels, save):
    save(["in/a 1.png", "in/猫.png"], pixels)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("\ufeffpath;label\r\nin\\a 1.png;1\r\n;\r\nin\\猫.png;0\r\n;\r\n", {}),
        ("Gate camera, 2024\n\nFile Name\tClass\nin/a 1.png\t1.0\n\nin/猫.png\t0.0", {}),
        ('sep=;\n"label";"note";"image"\n"1";"a;\nb";"in/a 1.png"\n"0";"";"in/猫.png"', {}),
        (",,\n, path , label ,\n, in/a 1.png , 1 ,\n, ./in/猫.png , 0 ,", {}),
        ("in/a 1.png,1\rin/猫.png,0\r", {}),
        ('"in/a 1.png" 1\nin/猫.png 0\n', {}),
        ("file,y\na 1.png,1.00e+00\n猫.png,0.00e+00", {"image_folder": "in"}),
        ("文件名,类别\nin/a 1.png,1\nin/猫.png,0", {"encoding": "gb18030"}),
        (
            "n,Bild,Art\n7,in/a 1.png,1\n8,in/猫.png,0",
            {"image_column": "bild", "label_column": "Art"},
        ),
    ],
)
def test_a_manifest_as_people_save_it(text, settings, tmp_path, pixels, read):
    (tmp_path / "m.csv").write_bytes(text.encode(settings.get("encoding", "utf-8")))
    stored, catalogue = read({"path": "m.csv", **settings})
    assert np.array_equal(stored, pixels[:2])
    assert catalogue.labels.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\nin/a 1.png,1\n\nin/gone.png,0", r"row 4 \(in/gone.png\).*`image_folder`"),
        ("path,label\nin/a 1.png,", r"row 2 \(in/a 1.png\) has no label"),
        ("path,label\n,1", "row 2 names no image"),
        ("path,label\nin/a 1.png,tench, Tinca", "row 2 has more cells"),
        ('path,label,note\nin/a 1.png,1,"open\nin/猫.png,0,', "row 2: .*quote"),
        ("path,label\nin/a 1.png,1\nin/a 1.png,0", "row 2 .* row 3 .* differently"),
        ("path,label,class\nin/a 1.png,1,dog", "'label', 'class' could each be"),
        ("path,width,kind\nin/a 1.png,10,dog", "`label_column`"),
        ("Bild,Art\nin/a 1.png,1", "`image_column`"),
        ("path,taken\nin/a 1.png,May", "`label_column`"),
        ("path;label\nin/a 1.png;1,0", "'1,0' is no index"),
        ("path,label\n", "no rows"),
        ("", "no header"),
        ("文件名,类别\n".encode("gbk"), "`encoding`"),
    ],
)
def test_a_faulty_manifest_names_the_cause(text, cause, tmp_path, read):
    (tmp_path / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(InputError, match=rf"m\.csv: .*{cause}"):
        read("m.csv")


def test_accents_as_macos_writes_them(tmp_path, pixels, save, read):
    save(["caf\u00e9.png", "the\u0301.png"], pixels)
    (tmp_path / "m.csv").write_text("path,label\ncafe\u0301.png,0\nth\u00e9.png,1", "utf-8")
    assert np.array_equal(read("m.csv")[0], pixels[:2])


def test_the_sheet_that_lists_images_is_found(tmp_path, read):
    book = openpyxl.Workbook()
    book.active.append(["Delivered in March"])
    rows = [["Test set"], [], [None, "Image", "Label"], [None, "in\\猫.png", 3]]
    for title in ["first", "second"]:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        book.save(tmp_path / f"{title}.xlsx")
        rows[-1][-1] += 1
    assert read("first.xlsx")[1].labels.tolist() == [3]
    assert read({"path": "second.xlsx", "sheet": "second"})[1].labels.tolist() == [4]
    with pytest.raises(InputError, match=r"'first', 'second'.*`sheet`"):
        read("second.xlsx")
