"""Reading TOML that people write, with a hint where it is wrong."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from snellen.contracts.errors import UsageError
from snellen.contracts.serialisation import DEEPEST, check_nesting
from snellen.data.files.folders import read_text

_LARGEST_BYTES = 1 << 20
# tomllib's time grows as the square of the parts of a key.
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}""")
SINGLE_QUOTES = "Write a Windows path in 'single quotes'."
# What a line that is not TOML may hold, and what to do about it.
_HINTS = {
    r'"[^"]*\\': SINGLE_QUOTES,
    "[“”‘’]": "Use straight quotation marks.",
    "\N{NO-BREAK SPACE}": "The line has a no-break space.",
    r"=\s*[-+]?\d+,\d": "Write numbers with a decimal point, and lists in [brackets].",
    r"=\s*\[[^\"']*;": "Part a list with commas, and write its numbers with decimal points.",
    r"=\s*(True|TRUE|False|FALSE)\b": "Write true and false in lower case.",
    r"=\s*\[?\s*[^\W\d]": 'Put text in "quotation marks".',
}


def load(path: Path) -> dict[str, Any]:
    return parse(read_text(path, _LARGEST_BYTES), path)


def parse(text: str, path: Path | str) -> dict[str, Any]:
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        check_nesting(content := tomllib.loads(text))
    except RecursionError:
        raise UsageError(f"{path} nests more than {DEEPEST} deep.") from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1][:1000]
        hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, line)), "")
        raise UsageError(f"{path} cannot be read as TOML: {error}. {hint}".strip()) from None
    return content


def key_of(written: str) -> str:
    return re.sub("[- ]", "_", written.lower())


def by_key(
    path: Path | str, table: Mapping[str, Any], synonyms: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """``table`` with its keys as the manual spells them."""
    spelt = {}
    for written, value in table.items():
        key = key_of(str(written))
        if (key := (synonyms or {}).get(key, key)) in spelt:
            raise UsageError(f"{path} gives {key} twice.")
        spelt[key] = value
    return spelt
