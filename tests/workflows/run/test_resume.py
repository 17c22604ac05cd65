import errno
import itertools
import json
from pathlib import Path

import PIL.Image
import pytest
from rounds_plugin import kill_after, set_up

import snellen


@pytest.fixture(autouse=True)
def project(install, tmp_path, monkeypatch):
    set_up(install, tmp_path, pause=0)
    monkeypatch.chdir(tmp_path)


def run(**settings):
    return snellen.characterise(
        "mine.py:Slow", study="steps", data="images", jobs=1, progress=False, **settings
    )


def test_a_killed_run_keeps_its_jobs_and_ends_with_the_same_numbers():
    kill_after(1, "--resume")
    kill_after(9, "--resume")
    journal = Path("o/.run/journal.jsonl")
    done = [json.loads(line)[2] for line in journal.read_text().splitlines()]
    assert len(done) == len(set(done)) >= 9
    journal.write_bytes(journal.read_bytes()[:-20])  # as a full disk leaves it
    assert run(out="o", resume=True).measurements == run().measurements
    assert not Path("o/.run").exists() and run(out="o", resume=True).passed
    assert not run(out="o", resume=True, requirements="x at most 0").passed


def test_it_refuses_after_any_change_and_loses_nothing():
    kill_after(2)
    kept = Path("o/.run/journal.jsonl").read_bytes()
    with pytest.raises(snellen.UsageError, match="unfinished run"):
        run(out="o")
    with pytest.raises(snellen.UsageError, match="seed was 0"):
        run(out="o", resume=True, seed=1)
    Path("neighbour.py").write_text("PAUSE = 0")
    with pytest.raises(snellen.UsageError, match=r"source of mine\.py:Slow has changed"):
        run(out="o", resume=True)
    PIL.Image.new("L", (30, 20)).save("images/a.png")
    with pytest.raises(snellen.UsageError, match="data differs"):
        run(out="o", resume=True)
    assert Path("o/.run/journal.jsonl").read_bytes() == kept


def test_a_full_disk_stops_the_run_and_is_not_the_algorithms_failure(monkeypatch):
    appends, real = itertools.count(), Path.open

    def open_until_full(path, mode="r", *arguments, **keywords):
        if path.name == "journal.jsonl" and mode == "a" and next(appends) >= 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, mode, *arguments, **keywords)

    with monkeypatch.context() as patch, pytest.raises(snellen.UsageError, match=r"No space left.*--resume"):
        patch.setattr(Path, "open", open_until_full)
        run(out="o")
    resumed = run(out="o", resume=True)
    assert resumed.passed and resumed.measurements[0].n == 25


def test_a_stored_model_predicts_but_never_chooses_the_code_to_run(invoke):
    run(out="o")
    assert json.loads(Path("o/offset.json").read_text()) == {"by": 2}
    with pytest.raises(snellen.UsageError, match=r"--algorithm mine\.py:Slow"):
        snellen.predict("o", "images/a.png")
    lines = invoke("predict o images/a.png --algorithm mine.py:Slow --csv").stdout.split()
    assert lines[0] == "image,x" and 2.2 <= float(lines[1].split(",")[1]) <= 3.2


def test_it_refuses_a_killed_run_whose_lazily_read_weights_were_replaced():
    with Path("mine.py").open("a") as file:
        file.write("\nplain = Slow.detect\nSlow.detect = lambda *a: open('w.bin').close() or plain(*a)\n")
    Path("w.bin").write_text("old")
    kill_after(2)
    Path("w.bin").write_text("new")
    with pytest.raises(snellen.UsageError, match=r"w\.bin has changed"):
        run(out="o", resume=True)
    Path("w.bin").write_text("old")
    assert run(out="o", resume=True).passed
