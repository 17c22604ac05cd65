import json
import os
import signal
import subprocess
import sys
import time

import pytest

import snellen
from snellen.contracts.results import Decision
from snellen.contracts.serialisation import plain
from snellen.engine.store import Journal
from snellen.report.ownership import LEDGER
from snellen.workflows.run.workspace import STORE

QUICK = "--effort quick --study localisation --noise 2 --jobs 1"
SNELLEN = [sys.executable, "-m", "snellen"]


def test_a_run_writes_three_files_that_report_rebuilds_and_nothing_overwrites(invoke, tmp_path):
    run = invoke(f"characterize harris,sigma=2 {QUICK}")
    assert run.exit_code == 0 and "will take about" in run.stderr and "Position error" in run.stdout
    folder = tmp_path / "snellen-results" / "harris_sigma=2"
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.name != LEDGER}
    assert files.keys() == {"report.html", "measurements.csv", "results.json"}
    results = json.loads(files["results.json"], parse_constant=pytest.fail)
    assert results["format"] == 1 and results["provenance"]["algorithms"][0]["parameters"]["sigma"] == 2

    refused = invoke(f"characterise harris {QUICK} --out '{folder}'")
    assert refused.exit_code == 2 and "--overwrite" in refused.stderr
    (folder / "report.html").unlink()
    (folder / "measurements.csv").unlink()
    assert invoke(f"report '{folder}'").exit_code == 0
    assert {path.name: path.read_bytes() for path in folder.iterdir() if path.name != LEDGER} == files


def test_list_and_show(invoke):
    assert {"harris", "random-points"} <= {row["name"] for row in json.loads(invoke("list --json").stdout)}
    assert "harris" not in invoke("list --kind estimator").stdout
    assert "sigma=3" in invoke("show harris,sigma=3").stdout


def test_show_explains_a_parameter_that_must_be_given(invoke):
    shown = invoke("show command")
    assert shown.exit_code == 2
    assert "run has no default" in shown.stderr and "run: The command line" in shown.stderr


def test_list_and_help_import_no_numerical_library():
    check = (
        "import sys, snellen.cli as c; [c.snellen([a], standalone_mode=False) for a in ('list', '--help')]; "
    )
    subprocess.run([sys.executable, "-c", check + "assert 'numpy' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("caracterise harris", "Did you mean characterise"),
        ("characterise", "Name an ALGORITHM"),
        ("characterise harris --all", "takes no ALGORITHM"),
        ("characterise haris", "Did you mean harris"),
        ("characterise sklearn.svm.SVC", "as module:Name"),
        ("characterise harris photos/", "--data photos/"),
        ("characterise model.joblib", "mine.py:model"),
        ("check plugin", "snellen install -e plugin"),
        ("characterise harris --sigma 2", "harris,sigma=2"),
        ("characterise harris --set sigma=2", "harris,sigma="),
        ("characterise harris harris,sigma=-1", "sigma must be above 0"),
        ("characterise harris --kind matcher", "of the kind detector"),
        ("characterise harris --study cost,localization", "Did you mean localisation"),
        ("characterise harris --study capacity", "not for detectors"),
        ("characterise mine.py:find --kind operator --study localisation --jobs 1", "not for operators"),
        ("characterise harris --data nowhere", "no file or folder"),
        ("characterise harris --data plugin --jobs 1", "none of the layouts"),
        ("characterise harris --data plugin --jobs 1", "were not read: pyproject.toml"),
        ("characterise harris --noise -1", "Noise levels"),
        ("characterise harris --set blur=99 --study localisation --jobs 1", "blur must be a number"),
        ("characterise harris --out mine.py", "is a file"),
        ("characterise harris --out mine.py/run", "Cannot write to mine.py/run"),
        ("new mine.py/zork", "Cannot write to mine.py/zork"),
        ("report photos", "no results.json"),
        ("predict photos a.png --csv --json", "not both"),
    ],
)
def test_bad_usage_exits_2_with_the_cause_and_leaves_nothing(invoke, tmp_path, line, said):
    (tmp_path / "photos").mkdir()
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin" / "pyproject.toml").touch()
    (tmp_path / "mine.py").write_text("def find(image): ...")
    run = invoke(line)
    assert run.exit_code == 2 and said in run.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"photos", "plugin", "mine.py", "__pycache__"}


def test_compare_resumes_in_the_folder_that_it_chose_before(invoke, tmp_path, monkeypatch):
    def compare(*contenders, out, **settings):
        raise snellen.UsageError(f"[{out.name}]")

    monkeypatch.setattr("snellen.workflows.compare.comparison.compare", compare)
    (tmp_path / "snellen-results" / "compare_a_b").mkdir(parents=True)
    assert "[compare_a_b]" in invoke("compare a b --resume").stderr
    assert "[compare_a_b-2]" in invoke("compare a b").stderr


@pytest.mark.parametrize("command", ["list", "report"])  # one prints through click, the other through rich
def test_a_closed_pipe_ends_it_quietly(command, tmp_path):
    record = Decision(kind="gate", title="Gate")
    (tmp_path / "results.json").write_text(json.dumps(plain(snellen.Results(decisions=[record]))))
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [command, *[tmp_path] * (command == "report")]
    done = subprocess.run([*SNELLEN, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_ascii_locale_can_print_every_summary():
    plain_c = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*SNELLEN, "list"], env=os.environ | plain_c, capture_output=True)
    assert done.returncode == 0 and b"rstner corners" in done.stdout


def test_ctrl_c_exits_130_and_says_how_to_go_on(tmp_path):
    line = [
        *SNELLEN,
        "characterise",
        "harris",
        "--study",
        "localisation",
        "--effort",
        "thorough",
        "--jobs",
        "1",
    ]
    with subprocess.Popen(
        [*line, "--out", tmp_path],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as run:
        while run.poll() is None and not Journal.file(tmp_path / STORE).exists():
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        said = run.stderr.read()
    assert run.returncode == 130 and "--resume" in said and "Traceback" not in said
