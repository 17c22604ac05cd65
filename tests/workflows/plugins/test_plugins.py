"""A plugin's whole life, with real installers in throw-away environments."""

import json
import re
import shutil
from pathlib import Path

import pytest
from environments import Environment

from snellen import UsageError
from snellen.registry.installer import requirement
from snellen.registry.vetting import rival_opencvs
from snellen.workflows.plugins.scaffolding import scaffold

ROOT = Path(__file__).parents[3]
# One cheap study of each kind, which must give numbers.
STUDY = {
    "detector": "localisation",
    "object-detector": "accuracy",
    "matcher": "geometry",
    "representation": "retrieval",
    "classifier": "accuracy",
    "operator": "stability",
    "estimator": "honesty",
    "gauge": "robustness",
}
# Run beside the plugins' own tests, so that all six kinds share one process and its imports.
INSTALLED = f"""
import pytest
from harness import run_study
from snellen import testing

@pytest.mark.parametrize(("kind", "study"), {list(STUDY.items())})
def test_it_passes_every_check_and_is_measured(kind, study):
    testing.check(f"my-{{kind}}")
    assert not testing.diagnose(f"my-{{kind}}") and run_study(f"my-{{kind}}", study).measurements
"""
PLUGIN = """
import snellen
from snellen.registry.vetting import rival_opencvs

@snellen.hookimpl
def snellen_algorithms():
    return [snellen.Algorithm(name="NAME", kind="operator", target="NAME:apply")]

def apply(image):
    return image
"""


@pytest.fixture(scope="module")
def with_pip(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("pip"))


@pytest.fixture(scope="module")
def with_uv(tmp_path_factory):
    pytest.importorskip("uv")
    return Environment(tmp_path_factory.mktemp("uv"), pip=False)


def listed(environment, folder):
    return {row["name"]: row for row in json.loads(environment.run("snellen", "list", "--json", cwd=folder))}


def test_a_new_plugin_of_each_kind_installs_is_checked_and_characterised_and_goes(with_uv, tmp_path):
    """They go through each step together, and one comes from git. The tutorial does the same with pip."""
    kinds = {f"my-{kind}": kind for kind in STUDY}
    sources = {name: name for name in kinds}

    def snellen(*arguments):
        return with_uv.run("snellen", *arguments, cwd=tmp_path)

    for name, kind in kinds.items():
        scaffold(tmp_path / name, kind)
    if shutil.which("git"):
        commit = (
            "git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm First"
        )
        with_uv.run("sh", "-c", commit, cwd=tmp_path / "my-operator")
        sources["my-operator"] = f"git+{(tmp_path / 'my-operator').as_uri()}"
    assert f"New algorithms: {', '.join(kinds)}" in snellen("install", *sources.values(), "--no-characterise")
    rows = listed(with_uv, tmp_path)
    for name, kind in kinds.items():
        assert (rows[name]["kind"], rows[name]["status"], rows[name]["datasheet"]) == (kind, "ready", None)
    (tmp_path / "test_installed.py").write_text(INSTALLED)
    options = ["-k", "not contract", "-p", "no:hypothesispytest", "--import-mode=importlib"]
    options += ["-o", f"pythonpath='{Path(__file__).parents[2] / 'support'}'"]
    said = with_uv.run("pytest", "test_installed.py", *kinds, *options, cwd=tmp_path)
    assert f"{2 * len(kinds)} passed" in said
    snellen("characterise", "my-estimator", "--effort", "quick", "--study", "honesty", "--jobs", "1")
    page = Path(listed(with_uv, tmp_path)["my-estimator"]["datasheet"])
    assert json.loads(page.with_name("results.json").read_text())["measurements"]
    snellen("uninstall", *(name.replace("-", "_") for name in kinds))
    assert listed(with_uv, tmp_path).keys().isdisjoint(kinds)


@pytest.mark.parametrize("installer", ["with_pip", "with_uv"])
def test_a_plugin_cannot_downgrade_snellen(installer, request, tmp_path):
    environment = request.getfixturevalue(installer)
    environment.wheel("snellen", "", "0.0.1")
    environment.wheel("old", PLUGIN, requires=["snellen<0.1"])
    assert "told to keep snellen==" in environment.run("snellen", "install", "old", cwd=tmp_path, status=2)
    assert not list(environment.site.glob("snellen-0.0.1*")) and "old" not in listed(environment, tmp_path)


@pytest.mark.parametrize("installer", ["with_pip", "with_uv"])
def test_only_a_plugin_comes_from_an_index_and_nothing_is_built(installer, request, tmp_path):
    environment, mark = request.getfixturevalue(installer), tmp_path / "built"
    stranger = environment.wheel("stranger", "", plugin=False)
    environment.wheel("needy", PLUGIN.replace("NAME", "needy"), requires=["unbuilt"])
    environment.wheel("sound", PLUGIN.replace("NAME", "sound"), requires=["stranger", "snellen"])
    (source := tmp_path / "source/unbuilt-1.0").mkdir(parents=True)
    (source / "backend.py").write_text(f"open({str(mark)!r}, 'w')")
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )
    shutil.make_archive(environment.wheels / source.name, "gztar", source.parent, source.name)

    def snellen(*arguments, status=0):
        return environment.run("snellen", *arguments, cwd=tmp_path, status=status)

    def packages():
        return {path.name.partition("-")[0] for path in environment.site.glob("*.dist-info")}

    before = packages()
    assert "not a Snellen plugin" in snellen("install", "sound", "stranger", status=2)
    assert "No wheel" in snellen("install", "unbuilt", status=2)
    assert "no wheel" in snellen("install", "needy", status=2)
    assert "on no package index" in snellen("install", "Snellen[dask]", status=2)
    assert packages() == before and not mark.exists()
    snellen("install", "sound", "--no-characterise")
    assert packages() - before == {"sound", stranger.name.partition("-")[0]}
    snellen("uninstall", "sound", "stranger")
    assert packages() == before


def test_a_plugin_cannot_overwrite_the_users_opencv(with_uv, tmp_path):
    if "opencv-python" not in rival_opencvs():
        pytest.skip("it needs an OpenCV from another wheel than opencv-python")
    with_uv.wheel("opencv_python", "", "4.12", plugin=False)
    wheel = with_uv.wheel("seeing", PLUGIN.replace("NAME", "seeing"), requires=["opencv-python"])
    said = with_uv.run("snellen", "install", wheel, cwd=tmp_path, status=2)
    assert "opencv-python<0" in said and "overwrite your OpenCV" in " ".join(said.split())


def test_install_reports_a_broken_plugin_and_keeps_to_its_budget(with_uv, tmp_path):
    broken = with_uv.wheel("broken", "raise KeyError('boom')")
    with_uv.wheel(
        "slow", PLUGIN.replace("NAME", "slow").replace("return image", "import time; time.sleep(50)")
    )
    said = with_uv.run("snellen", "install", broken, "slow", "--budget", "1", cwd=tmp_path, status=1)
    assert "boom" in said and "snellen characterise --new slow" in said
    assert "part of Snellen" in with_uv.run("snellen", "uninstall", "harris", cwd=tmp_path, status=2)
    assert "Unknown plugin" in with_uv.run("snellen", "uninstall", "numpy", cwd=tmp_path, status=2)
    with_uv.run("snellen", "uninstall", "broken", "slow", cwd=tmp_path)


def test_the_tutorial_quotes_the_example_plugin_and_runs(with_pip, tmp_path):
    example = shutil.copytree(ROOT / "contrib/example-plugin", tmp_path / "contrib/example-plugin")
    text, said = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), ""
    for language, name, body in re.findall(
        r'^```(\w+)(?: title="(.*)")?\n((?:.*\n)*?)```', text, re.MULTILINE
    ):
        if name:
            assert body in (example / "src/acme_vision" / name).read_text(encoding="utf-8")
        elif language == "sh":
            said = with_pip.run("sh", "-ec", body, cwd=tmp_path)
        else:  # an excerpt of what the last commands printed
            assert all(" ".join(line.split()) in " ".join(said.split()) for line in body.splitlines()), said
    assert "acme-vision/report.html" in (tmp_path / "snellen-results/catalogue/index.html").read_text()
    shared = """
        pytest -q
        pip wheel --no-deps --wheel-dir dist .
        snellen install dist/acme_vision-0.1.0-py3-none-any.whl --no-characterise
        snellen uninstall acme-vision
    """
    assert "acme-vision, block-matching" in with_pip.run("sh", "-ec", shared, cwd=example)


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ("acme[extra]>=2", "acme[extra]>=2"),
        ("https://example.invalid/a/b.git@v1", "git+https://example.invalid/a/b.git@v1"),
        ("git+https://example.invalid/a/b.git", "git+https://example.invalid/a/b.git"),
        ("git@example.invalid:a/b.git", "git+ssh://git@example.invalid/a/b.git"),
        ("https://example.invalid/b-1-py3-none-any.whl", "https://example.invalid/b-1-py3-none-any.whl"),
    ],
)
def test_a_requirement_is_spelt_as_installers_read_it(given, asked):
    assert requirement(given) == asked


@pytest.mark.parametrize(
    "given", ["--index-url=x", "./nowhere", "mine.py", "gone-1-py3-none-any.whl", "notes"]
)
def test_what_is_no_requirement_is_refused(given, tmp_path, monkeypatch):
    (tmp_path / "notes").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError):
        requirement(given)


@pytest.mark.parametrize(
    "name", ["2d", "my corners", "class", "json", "snellen", "scikit-image", "harris", "taken"]
)
def test_new_refuses_a_name_that_would_not_work_or_would_replace_something(name, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "work.txt").touch()
    with pytest.raises(UsageError):
        scaffold(tmp_path / name, "detector")
    assert [path.name for path in tmp_path.rglob("*")] == ["taken", "work.txt"]
