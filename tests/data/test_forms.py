import gzip
import hashlib
import struct
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image
from scipy.io import savemat

from trigamma.data.read import sample_dataset
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError

LABELS = [0, 0, 1, 1, 2, 2]
CLASSES = ["ant", "honey bee", "猫"]
NAMES = [CLASSES[label] for label in LABELS]
FILES = [f"set/{name}/图 {i}.png" for i, name in enumerate(NAMES)]


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


@pytest.fixture
def forms(tmp_path, pixels, save, save_parquet):
    save(FILES, pixels)
    rows = [("path", "label"), *zip(FILES, NAMES, strict=True)]
    for name, delimiter in [("set.csv", ","), ("set.tsv", "\t")]:
        (tmp_path / name).write_text("\n".join(map(delimiter.join, rows)), "utf-8")
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "set.xlsx")
    np.savez_compressed(tmp_path / "set.npz", x=pixels, y=LABELS)
    features = {"label": {"names": CLASSES, "_type": "ClassLabel"}}
    save_parquet("set.parquet", pixels, features, label=LABELS)
    save_parquet("hub/data/test-00000-of-00002.parquet", pixels[:5], features, label=LABELS[:5])
    save_parquet("hub/data/test-00001-of-00002.parquet", pixels[5:], features, label=LABELS[5:])
    (tmp_path / "set-images-idx4-ubyte.gz").write_bytes(gzip.compress(idx(pixels)))
    (tmp_path / "set-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(np.uint8(LABELS))))
    (tmp_path / "svhn").mkdir()
    digits = np.array([[label or 10] for label in LABELS])
    savemat(tmp_path / "svhn/test_32x32.mat", {"X": pixels.transpose(1, 2, 3, 0), "y": digits})


SOURCES = [
    *("set", "set.csv", "set.tsv", "set.xlsx", "set.npz", "set.parquet", "hub"),
    "set-images-idx4-ubyte.gz",
    {"dataset": "torchvision:SVHN", "path": "svhn", "split": "test"},
]


@pytest.mark.usefixtures("forms")
@pytest.mark.parametrize("source", SOURCES, ids=str)
def test_every_form_gives_the_same_images_and_labels(source, read, locate, pixels, monkeypatch):
    monkeypatch.setattr("torchvision.datasets.SVHN._check_integrity", lambda _: True)
    stored, catalogue = read(source)
    assert np.array_equal(stored, pixels)
    assert catalogue.labels.tolist() == LABELS
    assert catalogue.digests == [hashlib.sha256(image.tobytes()).hexdigest() for image in pixels]
    assert len(set(catalogue.origins)) == len(pixels)

    small = [Image.fromarray(image).convert("L").resize((5, 4), Image.BILINEAR) for image in pixels]
    stored, catalogue = read(source, size=(4, 5), channels=1, classes=CLASSES)
    assert np.array_equal(stored[..., 0], small)
    assert catalogue.labels.tolist() == LABELS

    sample = sample_dataset(locate(source), InputSpec(), 3)
    assert np.array_equal(sample.pixels, pixels[[0, 2, 5]])
    assert sample.labels.tolist() == [0, 1, 2]


@pytest.mark.usefixtures("forms")
@pytest.mark.parametrize("source", ["set", "set.npz", "set.parquet"])
def test_workers_change_nothing(source, read, pixels, monkeypatch):
    monkeypatch.setattr("trigamma.data.store.CHUNK_IMAGES", 1)
    steps = []
    stored, catalogue = read(source, workers=2, progress=steps.append)
    assert np.array_equal(stored, pixels)
    assert catalogue.digests == read(source)[1].digests
    assert steps == [1] * len(pixels)


def test_folders_are_read_in_the_order_of_image_folder(tmp_path, pixels, save, read):
    from torchvision.datasets import ImageFolder

    save(["s/a/z.png", "s/a/in/1.PNG", "s/a/in-2/1.png", "s/a/in/x/1.png", "s/a b/1.bmp"], pixels)
    files = [str(tmp_path / "s" / origin) for origin in read("s")[1].origins]
    assert files == [file for file, _ in ImageFolder(tmp_path / "s").samples]


def test_stray_files_are_passed_over(tmp_path, pixels, save, read):
    save([*FILES, "set/.ipynb_checkpoints/a.png", "set/__MACOSX/a.png"], [*pixels, *pixels])
    for name in [
        "README.md",
        "a.zip",
        "ant/.DS_Store",
        "ant/._a.png",
        "ant/Thumbs.db",
        "ant/a.xml",
    ]:
        (tmp_path / "set" / name).write_bytes(b"stray")
    stored, catalogue = read("set")
    assert np.array_equal(stored, pixels)
    assert catalogue.class_names == CLASSES


@pytest.mark.parametrize("workers", [1, 2])
def test_each_unreadable_image_is_named(workers, tmp_path, pixels, save, read, monkeypatch):
    monkeypatch.setattr("trigamma.data.store.CHUNK_IMAGES", 2)
    save(FILES, pixels)
    (tmp_path / "set/ant/cut.png").write_bytes((tmp_path / FILES[0]).read_bytes()[:120])
    (tmp_path / "set/猫/phone.heic").write_bytes(b"ftypheic")
    (tmp_path / "set/猫/link.jpg").symlink_to("gone.jpg")
    with pytest.raises(InputError, match=r"(?s)ant/cut\.png.*link\.jpg.*phone\.heic"):
        read("set", workers=workers)


def test_folders_that_are_not_classes_are_refused(tmp_path, pixels, save, read):
    save(["a/train/ant/1.png", "a/test/ant/1.png", "b/ant/1.png", "b/2.png", "c/x/1.png"], pixels)
    (tmp_path / "c/x/loop").symlink_to(tmp_path / "c")
    (tmp_path / "d").mkdir()
    for folder, cause in zip(
        "abcd", ["`split`", "'2.png'", "same folder", "no images"], strict=True
    ):
        with pytest.raises(InputError, match=cause):
            read(folder)
    assert np.array_equal(read({"path": "a", "split": "test"})[0], pixels[1:2])


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.transpose(0, 3, 1, 2),
        np.asfortranarray,
        lambda x: x / 255,
        lambda x: (x / 255).astype(np.float16),
        lambda x: (x.astype(np.float32) / 255 - 0.45) / 0.22 * 0.22 + 0.45,
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.int64),
        lambda x: x.astype(np.uint16) * 257,
        lambda x: np.concatenate([x, x[..., :1]], axis=3),
    ],
)
def test_array_layouts_and_types(change, tmp_path, pixels, read, monkeypatch):
    monkeypatch.setattr("trigamma.data.forms.arrays.BLOCK_BYTES", 1000)
    pixels[0] = pixels[0] // 255  # Alone, this image would pass for one in [0, 1].
    np.savez(tmp_path / "a.npz", x=change(pixels), y=LABELS)
    assert np.array_equal(read("a.npz")[0], pixels)


@pytest.mark.parametrize(
    "change",
    [lambda x: (x / 255 - 0.45) / 0.22, lambda x: x / 255 / 0.22, lambda x: x.astype(int) - 128],
)
def test_normalised_arrays_are_refused_with_the_mend(change, tmp_path, pixels, read):
    np.savez(tmp_path / "a.npz", x=change(pixels), y=LABELS)
    with pytest.raises(InputError, match=r"a\.npz.*already normalised.*x \* std.*model\.mean"):
        read("a.npz")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.zeros((6, 784), np.uint8)}, "N × H × W"),
        ({"x": np.zeros((0, 8, 8), np.uint8)}, "N × H × W"),
        ({"x": np.full((6, 8, 8), np.nan)}, "NaN"),
        ({"y": np.array(NAMES, object)}, "pickled"),
        ({"y": LABELS[:5]}, "6 images"),
        ({"y": np.arange(6) / 2}, r"x\[1\] has the label 0.5"),
        ({"y": np.arange(6) - 1}, "label -1"),
        ({"labels": LABELS}, "`label_column`"),
    ],
)
def test_faulty_arrays_are_refused(arrays, cause, tmp_path, pixels, read):
    np.savez(tmp_path / "a.npz", **{"x": pixels, "y": LABELS} | arrays)
    with pytest.raises(InputError, match=cause):
        read("a.npz")


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((10**6, 1000, 1000), "bytes in x"), ((1, 20000, 20000), "pixels"), ((10**8, 2, 2), "images")],
)
def test_limits_are_checked_from_the_header(shape, cause, tmp_path, read):
    np.savez(tmp_path / "a.npz", y=[0])
    with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive, archive.open("x.npy", "w") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match=f"{cause}.* over the limit"):
        read("a.npz")


@pytest.mark.usefixtures("forms")
@pytest.mark.parametrize("name", ["set.npz", "set.parquet", "set.xlsx", "set-images-idx4-ubyte.gz"])
def test_a_file_cut_short_is_named(name, tmp_path, read):
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:500])
    with pytest.raises(InputError, match=name):
        read(name)


def test_splits_are_never_mixed_unasked(tmp_path, pixels, save, save_parquet, read):
    np.savez(
        tmp_path / "a.npz", x_train=pixels[:4], y_train=[0] * 4, x_test=pixels[4:], y_test=[1, 1]
    )
    save_parquet("hub/my_train_0.parquet", pixels[:4], label=[0] * 4)
    save_parquet("hub/test-00000.parquet", pixels[4:], label=[1, 1])
    splits, labels = ["train"] * 4 + ["test"] * 2, [0] * 4 + [1] * 2
    save_parquet("a.parquet", pixels, label=labels, split=splits)
    save(FILES, pixels)
    rows = [f"{f},{label},{s}" for f, label, s in zip(FILES, labels, splits, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(["file,label,split", *rows]), "utf-8")
    for path in ["a.npz", "hub", "a.parquet", "a.csv"]:
        with pytest.raises(InputError, match="'test', 'train'; set `split`"):
            read(path)
        stored, catalogue = read({"path": path, "split": "test"})
        assert np.array_equal(stored, pixels[4:])
        assert catalogue.labels.tolist() == [1, 1]


def test_torchvision_gives_its_class_names_and_writes_nothing(tmp_path, pixels, read):
    raw = tmp_path / "data/FashionMNIST/raw"
    raw.mkdir(parents=True)
    source = {"dataset": "torchvision:FashionMNIST", "split": "test"}
    with pytest.raises(InputError, match="nothing is downloaded"):
        read(source)
    for channel, split in enumerate(["train", "t10k"]):
        (raw / f"{split}-images-idx3-ubyte").write_bytes(idx(pixels[..., channel]))
        (raw / f"{split}-labels-idx1-ubyte").write_bytes(idx(np.uint8(LABELS)))
    before = sorted(tmp_path.rglob("*"))
    stored, catalogue = read(source)
    assert np.array_equal(stored, pixels[..., 1:2])
    assert catalogue.class_names[:2] == ["T-shirt/top", "Trouser"]
    assert np.array_equal(read("data/FashionMNIST/raw/t10k-images-idx3-ubyte")[0], stored)
    assert sorted(tmp_path.rglob("*")) == before


def test_torchvision_sets_of_files(pixels, save, read):
    save([f"data/eurosat/2750/{name}/{i}.png" for i, name in enumerate(NAMES)], pixels)
    stored, catalogue = read({"dataset": "torchvision:EuroSAT", "split": "all"})
    assert np.array_equal(stored, pixels)
    assert catalogue.class_names == CLASSES
    with pytest.raises(InputError, match="no splits"):
        read({"dataset": "torchvision:EuroSAT", "split": "test"})
