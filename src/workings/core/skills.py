"""A skill: a folder of know-how that an agent is pointed to."""

from workings.core.record import Record
from workings.core.result import folded


class Skill(Record):
    """`source` is its SKILL.md. With `fields`, it is named only in a study of such a field."""

    name: str
    description: str
    source: str
    fields: tuple[str, ...] = ()

    def suits(self, field: str) -> bool:
        words = set(folded(field).replace(",", " ").split())
        return not self.fields or any(words >= set(folded(each).split()) for each in self.fields)
