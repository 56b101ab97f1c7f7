"""The `data` section."""

from pydantic import Field

from trigamma.config.fields import InputPath, Settings, Text

DataSource = InputPath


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
