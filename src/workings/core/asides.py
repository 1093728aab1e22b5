"""What may ride on any step's reply, beside its result, and so costs no call of its own."""

from typing import Annotated, Literal

from pydantic import Field

from workings.core.record import AnyCase, Record
from workings.core.result import Result


class Choice(Record):
    move: str = Field(max_length=200)
    reason: str = ""


class Choosing(Result):
    next: Choice


class Answer(Record):
    id: str
    action: Annotated[Literal["fixed", "rebutted"], AnyCase]
    explanation: str = ""


class Answering(Result):
    answers: tuple[Answer, ...]


class Asking(Result):
    crux: str = Field(min_length=1)
