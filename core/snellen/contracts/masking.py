"""Keeping secrets and home folders out of what Snellen writes and prints."""

import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus, unquote

import attrs

from snellen.contracts.spec import Spec

T = TypeVar("T")

MASK = "***"

# The last word of a name says what its value is: api_token is a secret, and token_file is not.
_PASSWORD = re.compile(r"(password|passwd|passphrase|passcode|secret)s?$|(^|_)(pwd|pw)$|_pass$")
_CREDENTIAL = re.compile(
    r"(token|credentials?|authori[sz]ation|bearer|cookie)$|(^|_)(auth|creds|jwt|pat)$"
    r"|(api|access|secret|private|licen[cs]e|auth|subscription|account|client|app|signing|service)_?keys?(_id)?$"
)
_OF_A_MODEL = re.compile(r"(^|_)(cls|class|pad|eos|bos|sep|unk|mask|patch|start|end|max|min|use|per)_?token$")
_PERHAPS = re.compile(r"(^|_)(key|sig|signature|pass)$")  # only if the value looks drawn at random
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w+/=%-]{12,}")
_NO_VALUE = re.compile(r"(?i)|true|false|none|null|\*\*\*|\$\{?\w+\}?|\{\w*\}|\.\.\.")
_QUOTED = r"""\\"(?P<escaped>.*?)\\"|"(?P<double>(?:\\.|[^"\\\n])*)"|'(?P<single>[^'\n]*)'"""
_SCHEME = r"(?:(?:Bearer|Basic|Token) )?"
_NAMED = [
    re.compile(rf"""(?<![\w-])(?=(?:{start})(?:{_QUOTED}|{_SCHEME}(?P<bare>[^\s,;&"'\\()\[\]{{}}]+)))""")
    for start in (
        r"(?P<name>[\w-]++)(?:=| = )",  # a parameter, a query or a line of code
        r"--?(?P<name>[a-zA-Z][\w-]*+) +(?!-)",  # a program's option
        r"""(?P<name>[\w-]++)\\?["'](?:: ?|=)""",  # a dictionary
        r"""--?(?P<name>[a-zA-Z][\w-]*+)["'], ?(?!["']-)""",  # an option in a list of words
        r"(?P<name>(?i:authorization|cookie|(?=\w++-)[\w-]++)): ?",  # an HTTP header
    )
]
_UNNAMED = [
    re.compile(pattern)
    for pattern in (
        r"""://[^\s/:@"']*+:([^\s/"']+)@""",  # a URL's password
        # In a query these are credentials, however short. A plain number is a parameter, as in sig=1.5.
        r"""(?i)[?&](?:amp;)?(?:[\w-]*[_-])?(?:key|sig|signature|pass)=(?![\d.]{1,3}(?![^\s&#"'\\,)])|[{$])([^\s&#"'\\,()]+)""",
        r"""https?://([^\s/:@"']++)@""",  # a token in the user's place
        r"""(?:^|\s)(?:-u|--user)[ =]["']?[\w.@-]++:([^\s"'\\]+)""",
        r"\bBearer ([\w.~+/=-]{8,})",
        r"\b((?:hf_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-)(?=[\w-]*[A-Z\d])[\w-]{20,}|AKIA[A-Z\d]{16})",
    )
]
# Each of those forms has one of these. A table's rows have none, and are too many to try every form on.
_HINT = re.compile(r"[=:]|(?<![\w-])(?:-|[\w-]{20})|Bearer ")
# In characters. A shorter secret could be part of any word, and the shortest could be any word or number.
_FOUND_ANYWHERE, _FOUND_AS_A_WORD = 8, 4


def is_secret(name: str, value: Any) -> bool:
    """Whether a parameter looks like a secret.

    >>> is_secret("apiKey", "abc"), is_secret("max_tokens", "abc"), is_secret("keypoints", 500)
    (True, False, False)
    """
    if not (name := _telling(name)) or isinstance(value, bool) or not isinstance(value, str | int):
        return False
    if _NO_VALUE.fullmatch(text := str(value)):
        return False
    if _PASSWORD.search(name):
        return name != "pwd" or not text.startswith("/")  # the shell's working folder
    if _CREDENTIAL.search(name) and not _OF_A_MODEL.search(name):
        return not (text.isdigit() and len(text) < _FOUND_AS_A_WORD)
    return bool(_PERHAPS.search(name) and _RANDOM.fullmatch(text))


@functools.lru_cache(1024)
def _telling(name: str) -> str:
    """The name in lower case with underscores, or "" if no value under it is a secret."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower().rstrip("_0123456789")
    return name if any(pattern.search(name) for pattern in (_PASSWORD, _CREDENTIAL, _PERHAPS)) else ""


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Where ``text`` shows by its form that it holds a secret."""
    if not _HINT.search(text):
        return
    for found in (found for pattern in _NAMED for found in pattern.finditer(text)):
        assert found.lastgroup
        if is_secret(found["name"], found[found.lastgroup]):
            yield found.span(found.lastgroup)
    yield from (found.span(1) for pattern in _UNNAMED for found in pattern.finditer(text) if found[1] != MASK)


def secrets_in(value: Any, name: str = "") -> set[str]:
    """The secrets in a text, a :class:`Spec` or a table of parameters, however deep."""
    if isinstance(value, Spec):
        return secrets_in([value.parameters, value.representation])
    if isinstance(value, Mapping):
        return set().union(*(secrets_in(item, str(key)) for key, item in value.items()))
    if isinstance(value, list | tuple):  # perhaps a program's words, in which an option names what follows
        names = [item if str(item).startswith("-") else name for item in (name, *value)]
        return set().union(*(secrets_in(item, str(own)) for item, own in zip(value, names, strict=False)))
    inside = {value[start:end] for start, end in _spans(value)} if isinstance(value, str) else set()
    return inside | ({str(value)} if is_secret(name, value) else set())


class Mask:
    """Turns a text into one without secrets, and with ``~`` for the home folder.

    Args:
        sources: Whatever holds secrets that may turn up without their names, as in a traceback.
    """

    def __init__(self, *sources: Any) -> None:
        self.secrets = secrets_in(sources)
        variables = {v for k, v in os.environ.items() if len(v) >= _FOUND_ANYWHERE and is_secret(k, v)}
        known = self.secrets | {value for value in variables if not os.path.exists(value)}  # noqa: PTH110
        self._known = _any_of(
            re.escape(form) if len(form) >= _FOUND_ANYWHERE else rf"(?<![\w.]){re.escape(form)}(?!\w|\.\w)"
            for form in {form for secret in known for form in _spellings(secret)}
            if len(form) >= _FOUND_AS_A_WORD
        )
        homes = {home.rstrip("/") for home in (_home(), os.path.realpath(_home()))} - {"", "~"}
        self._home = _any_of(rf"(?<![\w.~/-]){re.escape(home)}(?![\w-]|\.\w)" for home in homes)

    def __call__(self, text: str) -> str:
        text, parts, done = self._known.sub(MASK, text), [], 0
        for start, end in sorted(_spans(text)):
            if start >= done:
                parts += [text[done:start], MASK]
            done = max(done, end)
        return self._home.sub("~", "".join([*parts, text[done:]]))


def _spellings(secret: str) -> set[str]:
    quoted = (json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret))
    return {secret, quote(secret, safe=""), quote_plus(secret), unquote(secret), *(q[1:-1] for q in quoted)}


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(sorted(patterns, key=len, reverse=True)) or "(?!)")


def _home() -> str:
    return os.path.expanduser("~")  # noqa: PTH111 (Path's raises where there is no home)


def masked(text: object) -> str:
    """``text`` without the secrets that it names itself, and without the home folder."""
    return Mask(str(text))(str(text))


def with_home(value: T) -> T:
    """A text, a :class:`Spec` or a table of parameters, with the home folder put back for each ``~/``."""
    restored: T = _each_text(value, lambda text: re.sub(r"""(?<![^\s="'(])~(?=/)""", lambda _: _home(), text))
    return restored


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Spec):
        parts = ("name", "parameters", "representation")
        return attrs.evolve(value, **{part: _each_text(getattr(value, part), change) for part in parts})
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
