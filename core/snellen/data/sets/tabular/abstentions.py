"""The words for an answer that is withheld, and for an input of no class that the model knows."""

import re
from collections.abc import Sequence

_UNKNOWN = r"unk|unknown(?:[ _-]?class)?|ood|out[ _-]of[ _-](?:distribution|set|scope)"
_NO_ANSWER = re.compile(
    rf"{_UNKNOWN}|-1|-|\?*|none|null|na|n/a|nan|<na>|abstain(?:ed)?|abstention|reject(?:ed)?|unsure|uncertain"
    r"|undecided|defer(?:red)?|no[ _-](?:answer|decision)",
    re.IGNORECASE,
)
_PERHAPS_UNKNOWN = re.compile(rf"{_UNKNOWN}|-1|others?|none|background|novel|unseen|outliers?", re.IGNORECASE)


def is_abstention(answer: str) -> bool:
    """Whether an answer that is none of the classes says that there is no answer."""
    return bool(_NO_ANSWER.fullmatch(answer))


def may_be_unknown(name: str) -> bool:
    """Whether a class of the data is named as one that a model need not have."""
    return bool(_PERHAPS_UNKNOWN.fullmatch(name))


def abstention_class(classes: Sequence[str]) -> int:
    """The class for which withholding an answer is right; or else the place past them all."""
    named = [i for i, name in enumerate(classes) if re.fullmatch(_UNKNOWN, name, re.IGNORECASE)]
    return named[0] if named and len(classes) > 2 else len(classes)
