"""What only a model's owners can say about it."""

from typing import Annotated

from pydantic import AfterValidator, Field

from refclass.app.schemas.base import Strict, tidied

Passage = Annotated[Annotated[str, Field(max_length=5000)] | None, AfterValidator(tidied)]


class Statement(Strict):
    """The report quotes each part, and shows a gap for one that is left out."""

    intended_use: Passage = None
    """Who uses the risk, at which moment, and for which decision."""
    population: Passage = None
    """The patients that it is meant for, and those that it is not."""
    outcome: Passage = None
    """How the outcome is defined, over what time, and how it was established."""
    data_source: Passage = None
    """Where and when the training rows were collected, and who was eligible."""
    limitations: Passage = None
    """What is known to limit the model, such as groups that the data serve badly."""
    oversight: Passage = None
    """Ethical approval, funding, conflicts of interest, and who answers for the model."""
