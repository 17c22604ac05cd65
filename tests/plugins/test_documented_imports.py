"""Our algorithms and adapters use only what the manual offers to anyone's."""

import ast
import re
from pathlib import Path

import functions_page
import pytest

import snellen
import snellen_contrib
import snellen_plugins

# tests/test_manual.py holds the manual to these lists.
MODULES = {module.__name__: module.__all__ for module in (snellen, *functions_page.MODULES)}


def used(source):
    """Every dotted name that the source imports, or reaches as an attribute of what it imports."""
    nodes, meanings = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            meanings[alias.asname or alias.name] = name
            yield name
    for node in nodes:
        if isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", chain := ast.unparse(node)):
            first, rest = chain.split(".", 1)
            if first in meanings or first == "snellen":
                yield f"{meanings.get(first, first)}.{rest}"


def documented(name):
    module = max((module for module in MODULES if f"{name}.".startswith(f"{module}.")), key=len)
    inside = name.removeprefix(module).split(".")[1:]
    return not inside or (inside[0] in MODULES[module] and not any(part[0] == "_" for part in inside))


def undocumented(source):
    return {name for name in used(source) if name.split(".")[0] == "snellen" and not documented(name)}


@pytest.mark.parametrize("package", [snellen_plugins, snellen_contrib])
def test_only_documented_names_are_used(package):
    files = list(Path(package.__file__).parent.rglob("*.py"))
    found = {(file.name, name) for file in files for name in undocumented(file.read_text("utf-8"))}
    assert len(files) > 20 and found == set()


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from snellen.stats.inputs import finite", "snellen.stats.inputs.finite"),
        ("def f():\n    import snellen.engine", "snellen.engine"),
        ("from snellen import stats as s\ns.pca(s.inputs)", "snellen.stats.inputs"),
        ("import snellen.data\nsnellen.data.problems.line", "snellen.data.problems.line"),
        ("from snellen import Features\nFeatures._hidden", "snellen.Features._hidden"),
    ],
)
def test_each_way_to_an_undocumented_name_is_seen(source, name):
    assert undocumented(source) == {name}
