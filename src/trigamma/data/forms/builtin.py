"""torchvision's built-in data sets, from a folder that already holds them."""

import inspect
from typing import Any

from PIL import Image
from torchvision import datasets

from trigamma.config.data import TORCHVISION, DataSource
from trigamma.data.labels import from_values
from trigamma.data.listing import Listing
from trigamma.errors import InputError

# These unpack archives or write caches among the user's files, and unpickle what they find.
WRITERS = ("ImageNet", "LSUN", "LSUNClass")


def list_builtin(source: DataSource, multilabel: bool) -> Listing:
    """The images in the data set's own order."""
    name = str(source.dataset).removeprefix(TORCHVISION)
    dataset = _open(name, source)
    origins = [f"{name}[{row}]" for row in range(len(dataset))]
    if origins and not isinstance(dataset[0][0], Image.Image | str):
        raise InputError(f"torchvision's {name} does not hold single images; export it as folders")
    targets = getattr(dataset, "targets", None)
    if targets is None or getattr(targets, "ndim", 1) > 1:
        targets = [dataset[row][1] for row in range(len(dataset))]
    values = [target.tolist() if hasattr(target, "tolist") else target for target in targets]
    classes = getattr(dataset, "classes", ())
    names = [", ".join(c) if isinstance(c, tuple) else str(c) for c in classes] or None
    labels = from_values(values, origins, names, multilabel=multilabel)
    return Listing(origins, labels, lambda rows: (dataset[row][0] for row in rows))


def _open(name: str, source: DataSource) -> Any:
    kind: Any = getattr(datasets, name) if name in datasets.__all__ else None
    if not hasattr(kind, "__getitem__"):
        raise InputError(f"torchvision has no data set {name}; spell it as in CIFAR10 or MNIST")
    if name in WRITERS:
        raise InputError(f"torchvision's {name} writes to its folder; name a folder of classes")
    arguments = dict(source.arguments or {})
    if "download" in arguments:
        raise InputError("nothing is ever downloaded; remove `download` from `arguments`")
    takes = inspect.signature(kind).parameters
    if "train" in takes or issubclass(kind, datasets.MNIST):
        if source.split not in ("train", "test"):
            raise InputError(f"{name} has no split {source.split!r}; set `split` to train or test")
        arguments["train"] = source.split == "train"
    elif "split" in takes:
        arguments["split"] = source.split
    elif source.split != "all":
        raise InputError(f"{name} has no splits; set `split: all` to read the whole of it")
    if "download" in takes:
        arguments["download"] = False
    if "loader" in takes:
        # The path itself comes back, to be decoded as any other file is.
        arguments["loader"] = str
    try:
        return kind(str(source.path), **arguments)
    except (RuntimeError, OSError, TypeError, ValueError) as error:
        cause = str(error).partition(" You can use download")[0]
        raise InputError(
            f"torchvision cannot open {name} there ({cause}); nothing is downloaded, so `path` "
            "must be the `root` that already holds it, with a `split` and `arguments` that it takes"
        ) from None
