"""The `backdoor.scan` section."""

from pydantic import Field

from trigamma.config.fields import Settings

FEWEST_IMAGES = 16
"""For the search, and again to test what it found."""


class ScanSettings(Settings):
    """The search's own effort is fixed, since its threshold holds only for that effort."""

    images: int = Field(
        256, ge=FEWEST_IMAGES, description="Test images for the search, at most half of them."
    )
