"""Load the model, which checks its weights, and note what it asks of the data."""

from trigamma.config.model import ModelSource
from trigamma.models.load import describe_model
from trigamma.tables import Table


def run(source: ModelSource) -> Table:
    """One row, whose facts are the model's card."""
    card = describe_model(source)
    row = {"parameters": [card.parameters], "mean": [card.mean], "std": [card.std]}
    return Table.of(row, **card.model_dump(mode="json"))
