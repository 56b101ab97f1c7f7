"""Where the files of a hub model lie."""

import json
from pathlib import Path

from trigamma.config.hub import fetch
from trigamma.config.model import ModelSource
from trigamma.errors import InputError

WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


def model_folder(source: ModelSource, weights: bool) -> Path:
    """A folder with the model's config, and if asked its weights, from one commit."""
    repository, commit = source.repository, source.commit
    if not repository or not commit:
        return Path(source.form.name)
    config = fetch(repository, commit, "config.json")
    assert config
    if weights:
        file = next(filter(None, (fetch(repository, commit, name) for name in WEIGHT_FILES)), None)
        if file is None:
            raise InputError(f"{repository} has none of {', '.join(WEIGHT_FILES)}")
        if file.suffix == ".json":
            for shard in set(json.loads(file.read_bytes())["weight_map"].values()):
                fetch(repository, commit, shard)
        if "pretrained_cfg" not in json.loads(config.read_bytes()):
            fetch(repository, commit, "preprocessor_config.json")
    return config.parent
