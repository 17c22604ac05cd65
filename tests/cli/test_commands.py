import json
import subprocess
import sys

import pytest

QUICK = ("--effort", "quick", "--study", "localisation", "--noise", "2")


def test_a_run_writes_three_files_that_report_rebuilds_and_nothing_overwrites(cli, tmp_path):
    run = cli("characterize", "harris,sigma=2", *QUICK)
    assert run.returncode == 0 and "will take about" in run.stderr and "RMS error" in run.stdout
    folder = tmp_path / "snellen-results" / "harris_sigma=2"
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert files.keys() == {"report.html", "measurements.csv", "results.json"}
    results = json.loads(files["results.json"], parse_constant=pytest.fail)
    assert results["format"] == 1 and results["provenance"]["algorithms"][0]["parameters"]["sigma"] == 2

    refused = cli("characterise", "harris", *QUICK, "--out", folder)
    assert refused.returncode == 2 and "--overwrite" in refused.stderr
    (folder / "report.html").unlink()
    (folder / "measurements.csv").unlink()
    assert cli("report", folder).returncode == 0
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == files


def test_list_and_show(cli):
    assert {"harris", "random-points"} <= {row["name"] for row in json.loads(cli("list", "--json").stdout)}
    assert "harris" not in cli("list", "--kind", "estimator").stdout
    assert "sigma=3" in cli("show", "harris,sigma=3").stdout


def test_list_and_help_import_no_numerical_library():
    check = (
        "import sys, snellen.cli as c; [c.snellen([a], standalone_mode=False) for a in ('list', '--help')]; "
    )
    subprocess.run([sys.executable, "-c", check + "assert 'numpy' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["haris"], "Did you mean harris"),
        (["harris", "harris,sigma=-1"], "sigma must be above 0"),
        (["harris", "--study", "localization"], "Did you mean localisation"),
        (["harris", "--data", "nowhere"], "no file or folder"),
        (["harris", "--data", "."], "none of the layouts"),
        (["harris", "--noise", "-1"], "Noise levels"),
        (["harris", "--set", "blur=99"], "blur must be a number"),
    ],
)
def test_bad_usage_exits_2_with_the_cause_and_leaves_nothing(cli, tmp_path, arguments, cause):
    run = cli("characterise", *arguments)
    assert run.returncode == 2 and cause in run.stderr and "Traceback" not in run.stderr
    assert not list(tmp_path.iterdir())
