"""Cut the example's data from Debian's `dataset-fashion-mnist` package.

Usage: python cut.py [FOLDER_OF_IDX_FILES]
"""

import gzip
import sys
from pathlib import Path

import numpy as np

SPLITS = {"train": ("train", 800), "test": ("t10k", 200)}


def read_idx(path: Path, header: int) -> np.ndarray:
    """The bytes of an IDX file after its header."""
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)


def main(source: str = "/usr/share/datasets/fashion-mnist") -> None:
    """Keep the first images of each class, in their original order."""
    for split, (prefix, per_class) in SPLITS.items():
        images = read_idx(Path(source, f"{prefix}-images-idx3-ubyte.gz"), 16).reshape(-1, 28, 28, 1)
        labels = read_idx(Path(source, f"{prefix}-labels-idx1-ubyte.gz"), 8)
        rows = np.sort(np.concatenate([np.flatnonzero(labels == k)[:per_class] for k in range(10)]))
        np.savez_compressed(
            Path(__file__).with_name(f"{split}.npz"), x=images[rows], y=labels[rows]
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
