"""Writes workflows/keywords.py from the settings' declarations, as editors read source and do not run it."""

from pathlib import Path
from typing import Any, get_args, get_origin

from snellen import Camera
from snellen.workflows import choices

MODULE = Path(choices.__file__).with_name("keywords.py")
COMMAND = "python tests/support/keywords_module.py"
_CAMERA = "str | os.PathLike[str] | Mapping[str, Any] | Camera"
_OPENING = f'''"""The settings as editors and type checkers see them. Written by ``{COMMAND}``."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from snellen.contracts.camera import Camera


class Keywords(TypedDict, total=False):
'''


def accepted(form):
    if get_origin(form) is dict:
        return f"Mapping[str, {accepted(get_args(form)[1])}]"
    if get_origin(form):
        return "{0} | Iterable[{0}]".format(accepted(get_args(form)[0]))
    return {Any: "Any", Path: "str | os.PathLike[str]", Camera: _CAMERA}.get(form) or form.__name__


def module():
    forms = {name: accepted(entry.type) for name, entry in choices.SETTINGS.items()}
    forms["data"] += " | tuple[Any, ...]"
    return _OPENING + "".join(f"    {name}: {form} | None\n" for name, form in forms.items())


if __name__ == "__main__":
    MODULE.write_text(module(), encoding="utf-8")
