import numpy as np
import pytest

from trigamma.errors import InputError

IMAGENET = [
    ["tench, Tinca tinca", "tench", "Tinca tinca", "n01440764"],
    ["crane bird", "crane", "n02012849"],
    ["great white shark", "n01484850"],
    ["crane machine", "crane", "n03126707"],
]
SORTED_DIGITS = sorted(map(str, range(12)))
FLAGS = [[True, False, True], [False, False, False], [False, True, False]]


@pytest.fixture
def folders(pixels, save, read):
    """The output of each class folder."""

    def run(names, **spec):
        save([f"s/{name}/1.png" for name in names], [pixels[0]] * len(names))
        found = read("s", **spec)[1]
        outputs = dict(zip(found.origins, found.labels.tolist(), strict=True))
        return [outputs[f"{name}/1.png"] for name in names], found.class_names

    return run


@pytest.mark.parametrize(
    ("names", "classes", "outputs", "inferred"),
    [
        (list(range(12)), None, list(range(12)), None),
        (["007", "011"], None, [7, 11], None),
        ([2, 10], SORTED_DIGITS, [4, 2], None),
        ([1, 2], ["1", "2"], [0, 1], None),
        ([0, 3], IMAGENET, [0, 3], None),
        (["dog", "cat"], None, [1, 0], ["cat", "dog"]),
        (["Dog", "cat"], ["dog", "cat"], [0, 1], None),
        (["Great_White_Shark", "n03126707", "tench"], IMAGENET, [2, 3, 0], None),
    ],
)
def test_folder_names_find_their_outputs(names, classes, outputs, inferred, folders):
    assert folders(names, classes=classes) == (outputs, inferred)


@pytest.mark.parametrize(
    ("names", "classes", "cause"),
    [
        (["cat", "Dog"], None, "'Dog' or 'cat' comes first.*data.classes"),
        (["class2", "class10"], None, "'class10' or 'class2' comes first"),
        (["sea lion", "sea_lion"], None, "may be one class"),
        (["0", "1", "other"], None, "mix numbers with 'other'"),
        (["crane"], IMAGENET, "outputs 1 .* and 3"),
        (["tench", "trout"], IMAGENET, "no output is called 'trout'"),
        ([1, 2], ["cat", "dog"], "label 2 is not an index from 0 to 1"),
    ],
)
def test_ambiguous_names_stop(names, classes, cause, folders):
    with pytest.raises(InputError, match=cause):
        folders(names, classes=classes)


def test_numbers_that_fit_both_ways_need_a_setting(tmp_path, pixels, read):
    np.savez(tmp_path / "a.npz", x=pixels[:2], y=[2, 10])
    with pytest.raises(InputError, match="`labels: names` or `labels: indices`"):
        read("a.npz", classes=SORTED_DIGITS)
    for way, outputs in [("names", [4, 2]), ("indices", [2, 10])]:
        found = read({"path": "a.npz", "labels": way}, classes=SORTED_DIGITS)[1]
        assert found.labels.tolist() == outputs


@pytest.mark.parametrize(
    "y", [[[1], [0]], [1.0, 0.0], [True, False], [[0, 1], [1, 0]], ["dog", "cat"], [b"b", b"a"]]
)
def test_kinds_of_label_array(y, tmp_path, pixels, read):
    np.savez(tmp_path / "a.npz", x=pixels[:2], y=y)
    labels = read("a.npz")[1].labels
    assert (labels.tolist(), labels.dtype) == ([1, 0], np.int64)


@pytest.mark.parametrize(
    ("names", "classes", "way", "outcome"),
    [
        (["dog", "cat"], None, None, [0, 1]),
        (["dog", "cat"], ["cat", "dog"], None, [1, 0]),
        (["dog", "cat"], ["cat", "dog"], "indices", [0, 1]),
        (["dog", "cat"], ["LABEL_0", "LABEL_1"], None, [0, 1]),
        (["n01484850", "n01440764"], IMAGENET, None, [2, 0]),
        (["tench", "crane", "shark", "crane"], IMAGENET, None, [0, 1]),
        (["10", "2"], None, "names", [10, 2]),
        (["10", "2"], None, None, "numbered in the order"),
        (["10", "2"], ["a", "b"], None, "numbered in the order"),
        (["dog", "cat"], ["cat", "puppy"], None, "no output is called 'dog'"),
        (["dog", "cat"], IMAGENET, None, "no output is called 'dog', 'cat'"),
        (["dog"], None, None, "label 1 is none of its 1 classes"),
    ],
)
def test_class_label_names(names, classes, way, outcome, pixels, save_parquet, read):
    save_parquet("a.parquet", pixels[:2], {"label": {"names": names}}, label=[0, 1])
    source = {"path": "a.parquet", "labels": way}
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            read(source, classes=classes)
        return
    found = read(source, classes=classes)[1]
    assert found.labels.tolist() == outcome
    assert found.class_names == (None if classes or way else names)


@pytest.fixture
def multilabel(tmp_path, pixels, save, save_parquet):
    save(["1.png", "2.png", "3.png"], pixels)
    np.savez(tmp_path / "hot.npz", x=pixels[:3], y=np.float32(FLAGS))
    features = {"labels": {"feature": {"names": ["a", "b", "c"]}, "_type": "Sequence"}}
    save_parquet("named.parquet", pixels[:3], features, labels=[[0, 2], [], [1]])
    save_parquet("text.parquet", pixels[:3], labels=[["c", "a"], [], ["b"]])
    save_parquet("hot.parquet", pixels[:3], labels=np.int8(FLAGS).tolist())
    for name, text in {
        "columns.csv": "file,a,b,c\n1.png,1,0,TRUE\n2.png,0,0,0\n3.png,0,1.0,0",
        "list.csv": "file,labels\n1.png,c; a\n2.png,\n3.png,b",
        "indices.csv": "file,labels\n1.png,0 2\n2.png,\n3.png,1",
        "pandas.csv": ",file,labels\n0,1.png,\"['a', 'c']\"\n1,2.png,[]\n2,3.png,['b']",
    }.items():
        (tmp_path / name).write_text(text)


@pytest.mark.usefixtures("multilabel")
@pytest.mark.parametrize("classes", [None, ["a", "b", "c"]])
@pytest.mark.parametrize(
    "source",
    [
        *("hot.npz", "named.parquet", "text.parquet", "hot.parquet"),
        *("columns.csv", "list.csv", "indices.csv", "pandas.csv"),
    ],
)
def test_multilabel_forms(source, classes, read):
    labels = read(source, multilabel=True, classes=classes)[1].labels
    assert (labels.tolist(), labels.dtype) == (FLAGS, bool)


@pytest.mark.usefixtures("multilabel")
def test_label_columns_map_by_name_and_must_cover_the_classes(read):
    labels = read("columns.csv", multilabel=True, classes=["c", "a", "b"])[1].labels
    assert np.array_equal(labels, np.array(FLAGS)[:, [2, 0, 1]])
    for source in ["columns.csv", "hot.npz"]:
        with pytest.raises(InputError, match=r"3 label columns .* for 4 classes"):
            read(source, multilabel=True, classes=list("abcd"))
        with pytest.raises(InputError, match=r"has 2 labels.*model\.task"):
            read(source)
