"""Which of the data's classes a trained model's own names stand for."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Sequence

from snellen import UsageError
from snellen.data.sets.tabular.abstentions import may_be_unknown

Reading = Callable[[str], set[str]]  # the spellings by which a name is known

_CODE = re.compile(r"^(?:n\d{8}|\d+)[\s_.:,-]+(?=[^\W\d])")  # n01440764 tench, 001.Albatross
_SYNONYMS = re.compile(r"[,;/|()\[\]]")
_WORDS = re.compile(
    r"(?:(?<!\w)-(?=\d))?\d+(?:\.\d+)?|[^\W\d_]+|[<>=≤≥+#%*]|-$"
)  # <50K is not >50K, nor B+ B-
_ALIKE = 0.85  # difflib's ratio, for a slip in spelling
_MOST_NAMED = 8
_AMBIGUOUS = "can be matched to the data's in more than one way"


def match_classes(own: Sequence[str], classes: Sequence[str], *, complete: bool) -> dict[str, int]:
    """The place among ``classes`` of each of the model's ``own`` names that stands for one of them.

    >>> match_classes(["n01514859 hen", "Sea_Lion, otary", "yak"], ["sea lion", "hen"], complete=True)
    {'n01514859 hen': 1, 'Sea_Lion, otary': 0}

    Args:
        complete: Whether these are all of its classes, and not only those that it has answered with.

    Raises:
        UsageError: If a name has two meanings, or may stand for a class that nothing else stands for.
    """
    places: dict[str, int] = {}
    spare, unmet = list(own), dict(enumerate(classes))
    for short, full in _READINGS:
        # Only one side is ever shortened: "apple (ripe)" and "apple (rotten)" share a part, and differ.
        pairs = sorted({*_meeting(spare, unmet, short, full), *_meeting(spare, unmet, full, short)})
        if len(dict(pairs)) < len(pairs) or len({place for _, place in pairs}) < len(pairs):
            names, met = zip(*pairs, strict=True)
            unclear = [(name, classes[i]) for name, i in pairs if names.count(name) + met.count(i) > 2]
            raise _refusal(_AMBIGUOUS, _paired(unclear))
        places |= dict(pairs)
        spare = [name for name in spare if name not in places]
        for _, place in pairs:
            del unmet[place]
    shortened = [name for name, place in places.items() if _whole(name) != _whole(classes[place])]
    if twice := _meeting(shortened, unmet, _synonyms, _whole):  # one name has two classes among its synonyms
        unclear = [(name, classes[i]) for name, other in twice for i in (places[name], other)]
        raise _refusal(_AMBIGUOUS, _paired(unclear))
    if spare and (left := [name for name in unmet.values() if not may_be_unknown(name)]):
        if alike := [(a, b) for b in left[:100] for a in spare if _resembles(a, b)]:
            raise _refusal("match the data's only in part", _paired(alike))
        if complete:
            raise _refusal("differ from the data's", f"it lacks {listed(left)}, and has {listed(spare)}")
    return places


def listed(names: Sequence[str]) -> str:
    """The first few, quoted, as a name may hold commas."""
    return _few([f'"{name}"' for name in names])


def _meeting(
    names: Sequence[str], classes: dict[int, str], ours: Reading, theirs: Reading
) -> list[tuple[str, int]]:
    """Each name with the place of each class that shares a spelling with it."""
    known: dict[str, set[int]] = {}
    for place, name in classes.items():
        for key in theirs(name) - {""}:
            known.setdefault(key, set()).add(place)
    return [(name, i) for name in names for i in set().union(*(known.get(key, ()) for key in ours(name)))]


def _words(name: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not "\u0300" <= c <= "\u036f")
    return _WORDS.findall(plain if len(plain) == 1 else plain.casefold())  # the letter a is not A


def _key(name: str) -> str:
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(word.lstrip("0") or "0" for word in _words(name)))


def _whole(name: str) -> set[str]:
    return {_key(_CODE.sub("", name))}


def _synonyms(name: str) -> set[str]:
    """Its alternatives, of which a WordNet identifier in front is one."""
    return {*map(_key, _SYNONYMS.split(_CODE.sub("", name))), *map(_key, re.findall(r"^n\d{8}", name))}


def _singular(name: str) -> set[str]:
    return {re.sub(ending, "", key) for key in _synonyms(name) for ending in (r"(?<=...)s$", r"(?<=...)es$")}


def _as_cased(name: str) -> set[str]:
    return {" ".join(re.sub(r"^n\d{8}", "", name).replace("_", " ").split())}


def _first_as_cased(name: str) -> set[str]:
    """ImageNet has both "cardigan" and "Cardigan, Cardigan Welsh corgi"."""
    return _as_cased(re.split(r",(?!\d)", name)[0])


def _unspaced(name: str) -> set[str]:
    return {_key(name)}


# How a name is shortened and how its partner is spelt, from the strictest. A match takes no part in later ones.
_READINGS: tuple[tuple[Reading, Reading], ...] = (
    (lambda name: {name},) * 2,
    (_as_cased, _as_cased),
    (_first_as_cased, _as_cased),
    (_unspaced, _unspaced),
    (_whole, _whole),
    (_synonyms, _whole),
    (_singular, _whole),
)


def _resembles(one: str, other: str) -> bool:
    if not (any(map(str.isalpha, one)) and any(map(str.isalpha, other))):
        return False
    a, b = set(_words(one)), set(_words(other))
    spelling = difflib.SequenceMatcher(None, _key(one), _key(other))
    slip = spelling.quick_ratio() >= _ALIKE and spelling.ratio() >= _ALIKE
    return a <= b or b <= a or (slip and re.findall(r"\d+", one) == re.findall(r"\d+", other))


def _few(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_NAMED:,} more" if items[_MOST_NAMED:] else ""
    return ", ".join(items[:_MOST_NAMED]) + more


def _paired(pairs: Sequence[tuple[str, str]]) -> str:
    return _few([f'its "{name}" with "{theirs}"' for name, theirs in pairs])


def _refusal(problem: str, names: str) -> UsageError:
    return UsageError(
        f"The model's class names {problem}: {names}. Rename the data's classes, or give the model "
        "the data's names with snellen.Traits(classes=...), or with classes= for image-classifier. Call a class "
        "that it is not meant to know unknown."
    )
