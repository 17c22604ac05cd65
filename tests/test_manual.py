"""The manual is whole: its examples run, its commands parse, its links lead somewhere, and it omits no name.

The tutorial's blocks run in tests/workflows/plugins/test_plugins.py.
"""

import contextlib
import inspect
import re
import shlex
import sys
from pathlib import Path

import click
import functions_page
import numpy as np
import pytest
from harness import installed

import snellen
from snellen import cli
from snellen.engine.building.targets import missing_requirement
from snellen.kinds import snellen_kinds
from snellen.report.glossary import TERMS
from snellen.workflows import choices, loading
from snellen.workflows.compare.selection import Selector
from snellen.workflows.run import characterisation
from snellen.workflows.run.experiment_files import is_experiment

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
# The reader's own file, as the examples name it.
MINE = """
from snellen_plugins.detectors.harris import Harris as MyCorners

Mine = MyNet = Name = Old = New = Spots = MyCorners
find = denoise = measure = lambda image: image
"""
GUIDE = ["choose.md", "qualify.md", "benchmark.md", "audit.md", "guard.md", "publish.md"]
PLACEHOLDERS = {"ALGORITHM": "corner-matcher", "NAME": "harris", "K": "detector", "STUDY": "cost"}


def blocks(page, language):
    return [body for opening, body in FENCED.findall(PAGES[page]) if opening == language]


def pages_with(find):
    return [page for page in PAGES if find(page)]


def place(page):
    return ROOT / page if page == "README.md" else ROOT / "docs" / page


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """An empty folder to work in, with the reader's file."""
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("mine", None)


def links(page):
    prose = re.sub(r"`[^`]*`", "", FENCED.sub("", PAGES[page]))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def anchors(text):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_has_its_file_and_its_heading(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = place(page).parent / (file or page)
        return target.exists() and (not anchor or anchor in anchors(target.read_text(encoding="utf-8")))

    assert [link for link in links(page) if not leads_somewhere(link)] == []


def test_every_page_is_linked_from_another():
    linked = {Path(link.partition("#")[0]).name for page in PAGES for link in links(page)}
    assert PAGES.keys() - linked <= {"README.md"}


def test_the_guide_is_short():
    assert sum(len(PAGES[page].split()) for page in ["README.md", *GUIDE, "glossary.md"]) < 6000


@pytest.mark.parametrize("page", GUIDE)
def test_each_job_is_in_the_readme_with_a_command_its_output_and_a_picture(page):
    assert f"docs/{page}" in links("README.md")
    assert commands(page) and blocks(page, "text")
    assert any(link.startswith("pictures/") for link in links(page))


def test_every_picture_is_shown():
    shown = {Path(link).name for page in PAGES for link in links(page)}
    assert {picture.name for picture in ROOT.glob("docs/pictures/*")} - shown == set()


def test_the_glossary_has_every_term_that_a_report_explains():
    entries = " ".join(re.findall(r"\*\*(.*?)\*\*", PAGES["glossary.md"])).lower()
    assert [term for term in TERMS if term.lower().removeprefix("the ") not in entries] == []


def test_the_api_page_has_every_public_name():
    spans = " ".join(re.findall(r"`([^`]+)`", FENCED.sub("", PAGES["api.md"])))
    names = [*snellen.__all__, *(f"testing.{name}" for name in snellen.testing.__all__)]
    names += [
        f"sheet.{name}".replace("sheet.read", "Datasheet.read")
        for name in vars(snellen.Datasheet)
        if name[0] != "_" and name != "of"
    ]
    for call in (snellen.characterise, snellen.compare, snellen.tune, snellen.check, snellen.predict):
        names += inspect.signature(call).parameters
    assert [name for name in names if not re.search(rf"\b{name}\b", spans)] == []


def test_the_functions_page_has_the_public_names():
    assert PAGES["functions.md"] == functions_page.page(), f"It is out of date. Run: {functions_page.COMMAND}"


def test_every_command_and_option_is_in_the_manual():
    manual, missing = "\n".join(PAGES.values()), []
    for name in cli.snellen.list_commands(None):
        options = [p for p in cli.snellen.get_command(None, name).params if isinstance(p, click.Option)]
        for spellings in [[f"snellen {name}"], *(o.opts + o.secondary_opts for o in options if not o.hidden)]:
            if not any(re.search(rf"(?<![\w-]){spelling}(?![\w-])", manual) for spelling in spellings):
                missing.append(spellings[0])
    assert missing == []


@pytest.mark.parametrize("kind", [kind.name for kind in snellen_kinds() if not kind.takes_over])
def test_every_study_has_its_method_on_its_kind_s_page(kind):
    text = PAGES[f"{kind}s.md"] + PAGES["matchers.md"] * (kind == "detector")  # descriptors are matched too
    titles = re.findall(r"^(?:#+ .*|\*\*.*?\*\*|\| `.*?\|)", text, re.MULTILINE)
    titled = " ".join(titles).lower().replace("-", " ")
    studies = {
        study.name
        for study in installed().studies
        if study.kind == kind and study.target.startswith("snellen.")
    }
    elsewhere = {"diagnosis", "matching-honesty"}  # plugins.md's findings, and a matcher's honesty
    assert {name for name in studies - elsewhere if name.replace("-", " ") not in titled} == set()


def a_chessboard():
    squares = np.pad(np.indices((7, 10)).sum(axis=0) % 2, 1, constant_values=1)
    board = snellen.stats.gaussian_filter(np.kron(squares, np.ones((24, 24))), 1.0)
    return {"cv2": pytest.importorskip("cv2"), "grey": (40 + 160 * board).astype(np.uint8)}


def two_views():
    scene = snellen.stats.gaussian_filter(np.random.default_rng(0).random((100, 130)), 2.0)
    return {"image_a": scene[:-1, :-1], "image_b": scene[1:, 1:]}


# What a page's examples take the reader to have, and what they must print.
GIVEN = {
    "benchmark.md": lambda: {"cv2": pytest.importorskip("cv2")},
    "detectors.md": a_chessboard,
    "estimators.md": two_views,
}
PRINTED = {"api.md": "1.6 px", "audit.md": "Accuracy"}
RUN_ELSEWHERE = ("command.md", "matchers.md")  # below, and with the matchers' own tests


@pytest.mark.parametrize(
    "page", pages_with(lambda page: blocks(page, "python") and page not in RUN_ELSEWHERE)
)
def test_a_page_s_python_examples_run(page, desk, capsys):
    names = {"__name__": "__main__", "snellen": snellen, "np": np} | GIVEN.get(page, dict)()
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert PRINTED.get(page, "") in capsys.readouterr().out
    assert all(value.passed for value in names.values() if isinstance(value, snellen.Datasheet))
    if page == "plugins.md":
        names["test_contract"]("runs")
        names["test_no_mistake"]()
    if page in ("benchmark.md", "publish.md"):
        for check in snellen.testing.checks_for("detector"):
            snellen.testing.check(names.get("MyFeatures") or names["AcmeCorners"], check)


def test_the_program_that_starts_slowly_takes_part(desk):
    (desk / "serve.py").write_text(*blocks("command.md", "python"))
    image = np.zeros((20, 30), np.uint8)
    image[7, 11] = 200
    program = snellen.load(f'command,run=["{sys.executable}","serve.py"],persistent=true')
    assert [program.detect(image).xy.tolist() for _ in range(2)] == [[[11, 7]]] * 2


def test_the_experiment_file_meets_its_requirement(desk):
    (desk / "camera.toml").write_text(blocks("decisions.md", "toml")[0], encoding="utf-8")
    results = snellen.characterise("camera.toml", progress=False)
    assert results.passed and len(results.select("repeatability", perturbation="blur")) == 4


def commands(page):
    """The words of each command, with whether it stands in a sentence, where it may lack its arguments."""
    text = PAGES[page].replace("\\\n", " ")
    lines = re.findall(r"^(?: *|.*/bin/)snellen (.*)", text, re.MULTILINE)
    spans = re.findall(r"`snellen\s([^`]+)`", FENCED.sub("", text))
    return [
        (
            [PLACEHOLDERS.get(word, word) for word in shlex.split(line.replace(r"\|", "|"), comments=True)],
            inline,
        )
        for group, inline in ((lines, False), (spans, True))
        for line in group
    ]


def is_ours(text, known):
    """Whether it names installed code, and not a finished run, an experiment or the reader's plugin."""
    names = re.findall(r"(?:^|[+(=])([\w-]+)", text)
    lacking = any(name in known and missing_requirement(known[name]) for name in names)
    return not (
        lacking
        or is_experiment(text)
        or re.match(r"mine.py:module|net.py:net", text)  # which need torch
        or re.fullmatch(r"[\w./-]*/[\w-]*|acme-\w+|block-matching.*|\w+\.csv|DIR", text)
    )


def resolve(given, known):
    """Take parsed arguments as far as the command would before it runs anything."""
    named = [
        *given.get("algorithms", ()),
        *given.get("contenders", ()),
        *filter(None, [given.get("algorithm")]),
    ]
    named = [text for text in named if is_ours(text, known)]
    for file in re.findall(r"\w+\.py(?=:)", " ".join(named)):
        if not Path(file).exists():
            Path(file).write_text(MINE)
    built = [loading.factory_for(text, given.get("kind")) for text in named]
    if named and "effort" in given:
        settings = {name: given[name] for name in choices.SETTINGS} | {"data": given["data"] and "."}
        request, _ = characterisation.prepare(named, settings)
        studies = {study.name: study for plan in built for study in request.studies_for(plan.kind.name)}
        assert set(request.studies) <= studies.keys()
        assert given["options"].keys() <= {option for study in studies.values() for option in study.options}
    for text in [*given.get("metrics", ()), *filter(None, [given.get("objective")])]:
        Selector.parse(text)
    assert all(
        text.partition("=")[0] in built[0].declared for text in given.get("vary", ()) + given.get("more", ())
    )


@pytest.mark.parametrize("page", pages_with(commands))
def test_a_page_s_commands_parse_and_name_what_exists(page, desk, monkeypatch):
    for module in characterisation, loading:
        monkeypatch.setattr(module, "inventory", installed)
    (desk / "camera.toml").write_text(*blocks("cameras.md", "toml"), encoding="utf-8")
    if page == "benchmark.md":
        pytest.importorskip("cv2")
    for block in blocks(page, "python"):
        if file := re.match(r"# (\w+\.py)\n", block):
            (desk / file[1]).write_text(block, encoding="utf-8")
    for (name, *words), inline in commands(page):
        print("snellen", name, *words)  # shown if it fails
        with contextlib.suppress(*[click.MissingParameter] * inline):
            command = cli.snellen.get_command(None, name)
            resolve(command.make_context(name, words).params, installed().lookup())
