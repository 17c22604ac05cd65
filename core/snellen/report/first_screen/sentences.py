"""Sentences whose numbers can only come from the measurements that they cite."""

import string

from attrs import frozen

from snellen.contracts.results import Measurement
from snellen.report import numbers


@frozen
class Part:
    """A run of text. ``study`` is the one that it links to, and ``cites`` the figure that it spells."""

    text: str
    study: str = ""
    cites: Measurement | None = None
    strong: bool = False


@frozen
class Sentence:
    parts: tuple[Part, ...]

    def __str__(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def cited(self) -> list[Measurement]:
        return [part.cites for part in self.parts if part.cites]


def say(template: str, **parts: str | Part | Sentence | Measurement) -> Sentence:
    """Fill ``template``. A measurement gives its value, or the field named after a colon, as in ``{row:chance}``."""
    said: list[Part] = []
    for text, name, which, _ in string.Formatter().parse(template):
        said.append(Part(text))
        match parts[name] if name else "":
            case Measurement() as row:
                said.append(Part(numbers.quantity(getattr(row, which or "value"), row.unit), row.study, row))
            case Sentence(inner):
                said += inner
            case Part() as part:
                said.append(part)
            case words:
                said.append(Part(words))
    return Sentence(tuple(part for part in said if part.text))


def uncapitalised(name: str) -> str:
    """A name for the middle of a sentence. One such as "JPEG quality" keeps its capitals."""
    return name[:1].lower() + name[1:] if not (name[1:2].isupper() or name[1:2].isdigit()) else name


def first_sentence(text: str) -> str:
    return text.partition("\n")[0].partition(". ")[0].removesuffix(".")
