"""The datasheet of a run that was killed, and of one that a budget cut."""

import json
import pickle
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from harness import one
from rounds_plugin import STUDY, kill_after, set_up

import snellen
from snellen.cli import snellen as main
from snellen.engine.pacing import Budgeted


@pytest.fixture(autouse=True)
def project(install, tmp_path, monkeypatch):
    set_up(install, tmp_path, pause=0)
    install("steps", STUDY.replace("inputs = 1", "inputs = 1\n    divisible = True"))
    monkeypatch.chdir(tmp_path)


def run(jobs=1, **settings):
    return snellen.characterise(
        "mine.py:Slow", study="steps", data="images", jobs=jobs, progress=False, **settings
    )


def repeated(sheet):
    words = [*shlex.split(sheet.provenance.command)[1:], "--jobs", "1", "--out", "again"]
    assert CliRunner().invoke(main, words).exit_code == 0
    return snellen.Datasheet.read("again")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung").absolute(),)


def test_a_killed_run_is_reported_without_its_code_and_can_still_be_resumed():
    kill_after(6)
    code = {path: path.read_bytes() for path in (Path("mine.py"), *Path("o/.run/artefacts").iterdir())}
    for path in code:
        path.write_bytes(b"open('sprung', 'w')" if path.suffix == ".py" else pickle.dumps(Trap()))
    journal = Path("o/.run/journal.jsonl").read_bytes()
    said = CliRunner().invoke(main, ["report", "o"])
    assert said.exit_code == 0 and "interrupted" in Path("o/report.html").read_text(), said.output
    assert not Path("sprung").exists() and Path("o/.run/journal.jsonl").read_bytes() == journal
    for path, content in code.items():
        path.write_bytes(content)
    partial = snellen.Datasheet.read("o")
    scenes = list(one(partial.measurements).scenes)
    assert 1 < len(scenes) < 25 and scenes == ["fit", *(f"test-{i}" for i in range(len(scenes) - 1))]
    assert repeated(partial).measurements == partial.measurements
    assert one(run(out="o", resume=True).measurements).n == 25 and not Path("o/.run").exists()


def test_a_cut_run_says_so_and_is_repeated_and_paired_at_its_cut(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            Budgeted, "allows", lambda self, state, workers: len(state.outcomes) + state.running < 8
        )
        cut = run(budget=600, out="o", jobs=2)
    assert "budget ran out after 8 of the 25 jobs" in cut.sections[0].notes[-1]
    assert "--upto steps=8" in cut.provenance.command and "--budget" not in cut.provenance.command
    assert repeated(cut).measurements == cut.measurements
    assert [
        row.n for row in snellen.compare("mine.py:Slow", baseline="o", jobs=1, progress=False).measurements
    ] == [
        8,
        8,
    ]
    stored = json.loads(Path("again/results.json").read_text())
    stored["provenance"]["algorithms"][0]["upto"] = {"steps": 9}
    Path("again/results.json").write_text(json.dumps(stored))
    with pytest.raises(snellen.UsageError, match="not cut short at the same point: steps"):
        snellen.compare("./o", "./again")
    with pytest.raises(snellen.UsageError, match="ended at another point"):
        run(out="o", resume=True)


def test_a_budget_too_small_to_build_in_still_gives_a_report():
    sheet = run(budget=0.01, out="o")
    assert "budget ran out" in one(sheet.skipped).reason and Path("o/report.html").is_file()
