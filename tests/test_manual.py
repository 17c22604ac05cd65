"""The manual's own examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import snellen

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_has_its_file(page):
    links = re.findall(r"\]\(([\w./-]+\.(?:md|png))[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(("page", "printed"), [("README.md", "Brightest"), ("docs/datasheets.md", "1.6")])
def test_a_python_example_runs(page, printed, capsys):
    exec(example(page, "python"), {"__name__": "__main__"})
    assert printed in capsys.readouterr().out


def test_the_experiment_file_meets_its_requirement(tmp_path):
    (tmp_path / "camera.toml").write_text(example("docs/decisions.md", "toml"), encoding="utf-8")
    results = snellen.characterise(tmp_path / "camera.toml", progress=False)
    assert results.passed and len(results.select("repeatability", perturbation="blur")) == 4
