"""Writes docs/catalogue.md from the registry."""

import inspect
import pkgutil
from pathlib import Path

from snellen.kinds import snellen_kinds
from snellen.registry.inventory import BUILT_IN, inventory
from snellen.workflows.plugins.cataloguing import downloads

PAGE = Path(__file__).parents[2] / "docs" / "catalogue.md"
COMMAND = "python tests/support/catalogue_page.py"
_OPENING = f"""# Built-in algorithms

`snellen show NAME` lists an algorithm's parameters. Packages that one needs are installed with pip. Those named
`opencv-…` use your own `cv2`; only if you have none, install `opencv-contrib-python-headless`.
`{COMMAND}` writes this page.
"""


def needs(entry):
    if entry.name.startswith("opencv-"):  # the opening says it once
        return []
    if entry.requires:  # it is not imported, so that the page is the same in every environment
        return [f"`{entry.install}`", *["a download"] * downloads(entry)]
    target = pkgutil.resolve_name(entry.target)
    parameters = inspect.signature(target).parameters.values() if inspect.isclass(target) else []
    unset = [p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    own_data = getattr(getattr(target, "traits", None), "takes_predictions", False)
    return [f"`{name}=`" for name in unset if name not in entry.parameters] + ["`--data`"] * own_data


def page():
    found, lines = inventory(), [_OPENING.rstrip()]
    ours = [entry for entry in found.algorithms if found.origins[entry.name].distribution == BUILT_IN]
    for kind in (kind.name for kind in snellen_kinds()):
        lines += ["", f"## {kind.replace('-', ' ').capitalize()}s", ""]
        for entry in sorted((entry for entry in ours if entry.kind == kind), key=lambda entry: entry.name):
            needed = " and ".join(needs(entry))
            lines.append(f"- `{entry.name}`: {entry.summary}" + f" (Needs {needed}.)" * bool(needed))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
