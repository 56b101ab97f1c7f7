import json
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from trigamma.config.data import DataSource
from trigamma.data.read import read_dataset
from trigamma.data.spec import InputSpec


@pytest.fixture
def pixels():
    return np.random.default_rng(0).integers(0, 256, (6, 8, 10, 3), np.uint8)


@pytest.fixture
def locate(tmp_path):
    return lambda given: DataSource.model_validate(given, context={"base": tmp_path})


@pytest.fixture
def read(locate, tmp_path_factory):
    """The pixels and catalogue of a source. A class may be one name or a list of aliases."""

    def run(given, workers=1, progress=lambda _: None, classes=None, **spec):
        aliases = classes and [c if isinstance(c, list) else [c] for c in classes]
        target = tmp_path_factory.mktemp("out") / "pixels.npy"
        wanted = InputSpec(classes=aliases, **spec)
        found = read_dataset(locate(given), wanted, target, workers=workers, progress=progress)
        return np.load(target), found

    return run


@pytest.fixture
def save(tmp_path):
    """Write one image for each name."""

    def run(names, images):
        for name, image in zip(names, images, strict=False):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(tmp_path / name)

    return run


@pytest.fixture
def save_parquet(tmp_path):
    """Write images and further columns as `datasets` does."""

    def png(image):
        Image.fromarray(image).save(buffer := BytesIO(), "PNG")
        return {"bytes": buffer.getvalue(), "path": None}

    def run(name, images, features=None, **columns):
        table = pa.table({"image": [png(image) for image in images], **columns})
        if features:
            described = json.dumps({"info": {"features": features}})
            table = table.replace_schema_metadata({"huggingface": described})
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, tmp_path / name, row_group_size=4)

    return run
