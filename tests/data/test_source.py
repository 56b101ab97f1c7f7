import json
import shutil
import subprocess
import sys

import pytest
from pydantic import TypeAdapter, ValidationError

from trigamma.config.data import DataSettings, DataSource
from trigamma.digests import Digests

FILES = {
    "set/a/1.png": "one",
    "set/a/2.png": "two",
    "lists/m.csv": "path,label\n../set/a/1.png,0",
    "t-images-idx3-ubyte": "images",
    "t-labels-idx1-ubyte": "labels",
    "data/MNIST/raw/file": "digits",
}
# Each source, and the files that it reads.
SOURCES = [
    ("set", {"set/a/1.png", "set/a/2.png"}),
    ("lists/m.csv", {"lists/m.csv", "set/a/1.png"}),
    ("t-images-idx3-ubyte", {"t-images-idx3-ubyte", "t-labels-idx1-ubyte"}),
    ("torchvision:MNIST", {"data/MNIST/raw/file"}),
]


@pytest.fixture(autouse=True)
def _files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)


def source_in(base, given):
    return DataSettings.model_validate({"test": given}, context={"base": base}).test


def tracked(base, given):
    dump = TypeAdapter(DataSource).dump_python
    return json.dumps(dump(source_in(base, given), mode="json", context=Digests()))


@pytest.mark.parametrize(("given", "read_files"), SOURCES)
def test_the_digest_follows_exactly_what_is_read(given, read_files, tmp_path):
    for name in FILES:
        before = tracked(tmp_path, given)
        (tmp_path / name).write_text(FILES[name] + "1")
        assert (tracked(tmp_path, given) != before) == (name in read_files), name


@pytest.mark.parametrize("given", [given for given, _ in SOURCES])
def test_a_source_survives_json_and_a_move(given, tmp_path, tmp_path_factory):
    source = source_in(tmp_path, given)
    assert TypeAdapter(DataSource).validate_python(source.model_dump(mode="json")) == source
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("moved") / "copy")
    assert tracked(moved, given) == tracked(tmp_path, given)


def test_faults_in_a_manifest_are_left_for_the_reader(tmp_path):
    whole = tracked(tmp_path, "lists/m.csv")
    (tmp_path / "set/a/1.png").unlink()
    missing = tracked(tmp_path, "lists/m.csv")
    (tmp_path / "lists/m.csv").write_bytes(b"\xff")
    assert len({whole, missing, tracked(tmp_path, "lists/m.csv")}) == 3


def test_a_link_keeps_its_format_and_folder(tmp_path):
    (tmp_path / "linked.csv").symlink_to("data/MNIST/raw/file")
    source = source_in(tmp_path, "linked.csv")
    assert (source.format, source.image_folder) == ("csv", tmp_path)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("gone.npz", "does not exist"),
        ("set/a/1.png", "state its `format`"),
        (["set"], "should be a path"),
        ({"path": "set", "sheet": "a"}, "`sheet` does not apply"),
        ({"path": "set", "format": "npz"}, "is a folder"),
        ({"path": "lists/m.csv", "encoding": "ansi-9"}, "such as gb18030"),
        ({"path": "t-labels-idx1-ubyte"}, "`label_file`"),
        ({"dataset": "torchvision:MNIST", "path": "."}, "folder of its own"),
    ],
)
def test_faulty_sources(given, cause, tmp_path):
    with pytest.raises(ValidationError, match=cause):
        source_in(tmp_path, given)


def test_planning_imports_nothing_heavy(tmp_path):
    script = (
        "import sys; from trigamma.config.data import DataSource, Digests;"
        "DataSource.model_validate('lists/m.csv').model_dump(context=Digests());"
        "print(*{'torch', 'pandas', 'numpy', 'PIL', 'pyarrow'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip()
