"""Files of one commit of a Hugging Face repository. What is cached needs no network."""

from pathlib import Path

from trigamma.config.extras import require
from trigamma.errors import InputError


def commit_of(repository: str, revision: str | None) -> str:
    """The commit that a revision meant when it was first fetched into the cache."""
    config = fetch(repository, revision or "main", "config.json")
    if config is None:
        raise InputError(f"model.architecture: {repository} has no config.json")
    return config.parent.name


def fetch(repository: str, revision: str, name: str) -> Path | None:
    """A file in the cache's folder for the commit, or None if the repository has no such file."""
    hub = require("huggingface_hub", extra="hf")
    try:
        cached = hub.try_to_load_from_cache(repository, name, revision=revision)
        if cached is not None:
            return Path(cached) if isinstance(cached, str) else None
        return Path(hub.hf_hub_download(repository, name, revision=revision))
    except Exception as error:
        response = getattr(error, "response", None)
        if response is not None and isinstance(error, hub.errors.EntryNotFoundError):
            return None
        raise InputError(
            f"model.architecture: {name} of {repository} is not in the Hugging Face cache, and "
            f"fetching it failed ({type(error).__name__}). Check the name and the network, "
            "or download the model elsewhere and give `hf:FOLDER`"
        ) from error
