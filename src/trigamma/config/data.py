"""The `data` section."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainSerializer,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from trigamma.config.fields import InputPath, Settings, Text, existing, is_stored, locate
from trigamma.config.manifest import read_manifest
from trigamma.digests import Digests, digest_json
from trigamma.errors import InputError

Format = Literal["folder", "csv", "xlsx", "npz", "parquet", "idx", "torchvision"]

SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".npz": "npz",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_COLUMNS = {"split", "image_column", "label_column", "label_separator"}
KEYS: dict[Format, set[str]] = {
    "folder": _COLUMNS,
    "csv": _COLUMNS | {"image_folder", "encoding"},
    "xlsx": _COLUMNS | {"image_folder", "sheet"},
    "npz": _COLUMNS,
    "parquet": _COLUMNS,
    "idx": {"label_file"},
    "torchvision": {"dataset", "split", "arguments"},
}
TORCHVISION = "torchvision:"


def _dump_folder(folder: Path, info: SerializationInfo) -> str | None:
    # The images that are listed are tracked one by one. The rest of their folder is never read.
    return None if isinstance(info.context, Digests) else str(folder)


class DataSource(Settings):
    """One set of labelled images. A bare path, or `torchvision:NAME`, is short for it."""

    path: InputPath = Field(description="The file or folder. For torchvision, `data` by default.")
    format: Format = Field("folder", description="Default: what the path's name shows.")
    split: Text | None = Field(None, description="Which split to read of several, or `all`.")
    image_column: Text | None = Field(None, description="The column or array of images.")
    label_column: Text | list[Text] | None = Field(
        None, description="The column or array of labels, or a list of one column a class."
    )
    label_separator: Text | None = Field(
        None, min_length=1, description="Between an image's labels. Default: any of , ; |"
    )
    labels: Literal["names", "indices"] | None = Field(
        None, description="How labels map to the model's outputs, where both ways would fit."
    )
    image_folder: Annotated[InputPath, PlainSerializer(_dump_folder)] | None = Field(
        None, description="Where a manifest's paths start. Default: the manifest's folder."
    )
    sheet: Text | None = Field(None, description="The sheet of a workbook that has several.")
    encoding: Text | None = Field(None, description="Of a CSV or TSV file. Default: UTF-8.")
    label_file: InputPath | None = Field(
        None, description="The labels of IDX images. Default: the file named as in MNIST."
    )
    dataset: Text | None = Field(
        None, pattern=r"^torchvision:\w+$", description="A data set as `torchvision:NAME`."
    )
    arguments: dict[str, Any] | None = Field(
        None, description="Further arguments of torchvision's data set."
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any, info: ValidationInfo) -> Any:
        given = _as_mapping(given)
        if not isinstance(given, dict):
            raise ValueError("should be a path, or a mapping with `path`")
        if given.get("dataset"):
            return {"path": "data", "format": "torchvision"} | given
        if not isinstance(given.get("path"), str | Path | int):
            return given
        # The name as written decides, since a link into a cache resolves to a file without one.
        written = Path(str(given["path"]))
        found = existing(written, info)
        form = given.get("format") or ("folder" if found.is_dir() else _format_of(written))
        defaults: dict[str, Any] = {"format": form}
        if form in ("csv", "xlsx"):
            defaults["image_folder"] = written.parent
        if form == "idx" and not given.get("label_file"):
            partner = written.parent / re.sub(r"images(.)idx\d", r"labels\1idx1", written.name)
            if partner == written or not locate(partner, info).exists():
                raise ValueError(f"give the `label_file` that goes with {written.name}")
            defaults["label_file"] = partner
        return defaults | {key: value for key, value in given.items() if value is not None}

    @model_validator(mode="after")
    def _suit_format(self, info: ValidationInfo) -> Self:
        for key in sorted(set().union(*KEYS.values()) - KEYS[self.format]):
            if getattr(self, key) is not None:
                raise ValueError(f"`{key}` does not apply to the format {self.format}; remove it")
        if is_stored(info):
            return self
        if self.path.is_dir() != (self.format in ("folder", "torchvision")):
            kind = "a folder" if self.path.is_dir() else "a file"
            raise ValueError(f"{self.path} is {kind}, which the format {self.format} cannot be")
        if self.format == "torchvision":
            if not (self.dataset and self.split):
                raise ValueError("give `dataset: torchvision:NAME` and its `split`, such as test")
            if "base" in (info.context or {}) and locate(".", info).is_relative_to(self.path):
                raise ValueError(
                    f"any change under {self.path} would rerun every test, and the config is "
                    "there too; move the data set into a folder of its own"
                )
        return self

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError("should be an encoding such as gb18030, cp1252 or utf-16") from None
        return encoding

    @model_serializer(mode="wrap")
    def _dump(self, handler: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        dumped = handler(self)
        if isinstance(info.context, Digests) and self.format in ("csv", "xlsx"):
            dumped["images"] = _digest_listed(self.model_dump_json(), info.context)
        return dumped


@lru_cache(maxsize=8)
def _digest_listed(source: str, digests: Digests) -> str | None:
    """One digest of the images that a manifest lists. Faults are left for the reader to name."""

    def digest(file: str) -> str | None:
        try:
            return digests.path(file)
        except (OSError, ValueError):
            return None

    try:
        files = read_manifest(DataSource.model_validate_json(source)).files
    except InputError:
        return None
    return digest_json([digest(file) for file in files])


def _as_mapping(given: Any) -> Any:
    if isinstance(given, str) and given.startswith(TORCHVISION):
        return {"dataset": given}
    return {"path": given} if isinstance(given, str | Path | int) else given


def _format_of(path: Path) -> Format:
    if form := SUFFIXES.get(path.suffix.lower()):
        return form
    if re.search(r"ubyte|\bidx\d?\b", path.name.lower()):
        return "idx"
    raise ValueError(
        f"{path.name} is not a folder, an IDX file or one of {', '.join(SUFFIXES)}; "
        "unpack or convert it, or state its `format`"
    )


class DataSettings(Settings):
    """Where the images are."""

    test: DataSource = Field(description="The images that every score is measured on.")
    train: DataSource | None = Field(None, description="The model's training set.")
    incremental: DataSource | None = Field(None, description="The fine-tuning set.")
    classes: list[Text] | None = Field(
        None, description="Class names, in the order of the model's outputs."
    )
    description: Text | None = Field(None, description="What the images show, for table B.1.")
    source: Text | None = Field(None, description="Where the data can be had, for table B.1.")

    @field_validator("test", "train", mode="before")
    @classmethod
    def _split_by_role(cls, given: Any, info: ValidationInfo) -> Any:
        given = _as_mapping(given)
        named = isinstance(given, dict) and given.get("dataset")
        return {"split": info.field_name} | given if named else given
