"""The way an algorithm is named: ``harris,sigma=2`` or ``bow,descriptor=(sift,step=4)+knn,k=20``."""

import json
import math
import os
import re
import tomllib
from typing import Any

from attrs import evolve, field, frozen

from snellen.contracts.errors import UsageError

_DEEPEST, _LONGEST = 16, 20_000
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|.""", re.DOTALL)
_FILE_TARGET = re.compile(r"(.+?\.py):[\w.]+(?=[,+]|\s*$|\s+\+)")
# What a sign may follow inside a number: the start of a value, or the e of an exponent.
_BEFORE_SIGN = re.compile(r"=\s*(?:[+-]?[\d_.]+[eE])?$")


@frozen
class Spec:
    """An algorithm as the user asked for it.

    Attributes:
        name: A registered name, ``file.py:Name`` or ``module:Name``.
        parameters: Plain values, or a :class:`Spec` for a parameter that takes another algorithm.
        kind: Needed only for a plain function, or for a class with the methods of two kinds.
        pickled: A live object from the caller's process, in place of a name to look up.
        representation: What encodes the images for this classifier, where ``+`` joins the two.
    """

    name: str
    parameters: dict[str, Any] = field(factory=dict)
    kind: str | None = None
    pickled: bytes | None = field(default=None, repr=False)
    representation: "Spec | None" = None

    def __str__(self) -> str:
        own = ",".join([self.name, *(f"{k}={format_value(v)}" for k, v in self.parameters.items())])
        return f"{self.representation}+{own}" if self.representation else own


def parse(text: str) -> Spec:
    """The :class:`Spec` that ``text`` spells."""
    if len(text) > _LONGEST:
        raise UsageError(f"An algorithm with its parameters may have at most {_LONGEST:,} characters.")
    first, rest = _parse_first(text)
    if rest is None:
        return first
    second, rest = _parse_first(rest.strip()) if rest.strip() else (None, "")
    if second is None or rest is not None:
        raise UsageError(f"In {text!r}, one + must join a representation to a classifier, as in hog+knn.")
    return evolve(second, representation=first)


def _parse_first(text: str) -> tuple[Spec, str | None]:
    """The algorithm that ``text`` starts with, and whatever follows the ``+`` after it."""
    file = _FILE_TARGET.match(text)
    # A real path may hold commas, brackets and plus signs.
    path = file[0] if file and os.path.isfile(file[1]) else ""  # noqa: PTH113
    (name, *assignments), rest = _split(text[len(path) :])
    name = path or name
    if not name or ("=" in name and not file):
        raise UsageError(f"{text!r} does not start with an algorithm's name, as harris,sigma=2 does.")
    return Spec(name, parse_assignments(assignments)), rest


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    """``["a=1", "b=word"]`` as ``{"a": 1, "b": "word"}``."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, _, value = (part.strip() for part in assignment.partition("="))
        key = key.replace("-", "_")
        if not key.isidentifier() or not value:
            raise UsageError(f"Expected NAME=VALUE, not {assignment!r}.")
        if key in values:
            raise UsageError(f"{key} is given twice.")
        values[key] = parse_value(value)
    return values


def parse_value(text: str) -> Any:
    """A TOML value, a nested algorithm in parentheses, or else the bare word itself."""
    if text.startswith("(") and text.endswith(")"):
        return parse(text[1:-1])
    # As Python spells them: the word "False" would otherwise count as true.
    if text in ("True", "False", "None"):
        return {"True": True, "False": False, "None": None}[text]
    if re.fullmatch(r"[+-]?(\.\d+|\d+\.)", text):
        return float(text)
    try:
        # In an array, so that the end of a word such as 12#b cannot pass for a comment.
        (value,) = tomllib.loads(f"value = [{text},]")["value"]
        return value
    except (ValueError, RecursionError) as error:
        if text.startswith(tuple("[{\"'")):
            raise UsageError(f"{text} is not a TOML value: {error}") from None
        return text


def format_value(value: Any) -> str:
    """The text from which :func:`parse_value` gives ``value`` back."""
    if isinstance(value, Spec):
        return f"({value})"
    if isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*", value) and parse_value(value) == value:
        return value
    return _toml(value)


def _toml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(str(k))}={_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str | bool | int) or (isinstance(value, float) and math.isfinite(value)):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)


def _split(text: str) -> tuple[list[str], str | None]:
    """``text`` cut at each comma, and what follows its first ``+``, outside brackets, quotes and numbers."""
    parts, awaited, rest = [""], list[str](), None
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
            if len(awaited) > _DEEPEST:
                raise UsageError(f"Brackets may nest at most {_DEEPEST} deep.")
        elif token in _CLOSERS.values() and (not awaited or awaited.pop() != token):
            raise UsageError(f"{text!r} has a stray {token!r}.")
        if token == "+" and not awaited and not _BEFORE_SIGN.search(parts[-1]):
            rest = text[found.end() :]
            break
        if token == "," and not awaited:
            parts.append("")
        else:
            parts[-1] += token
    if awaited:
        raise UsageError(f"{text!r} lacks a closing {awaited[-1]!r}.")
    return [part.strip() for part in parts], rest
