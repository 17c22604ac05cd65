"""No file of the user's is replaced or deleted."""

from pathlib import Path

import attrs
import pytest
from click.testing import CliRunner

from snellen import UsageError
from snellen.cli import snellen as command
from snellen.contracts.results import Decision, LearntModel, Provenance
from snellen.report.ownership import LEDGER
from snellen.workflows.datasheet import Datasheet
from snellen.workflows.plugins.cataloguing import Catalogue
from snellen.workflows.run.folders import output_folder
from snellen.workflows.run.output import Output
from snellen.workflows.run.workspace import workspace

PLAIN = Datasheet(provenance=Provenance(versions={"snellen": "0.3.0"}))
FULL = attrs.evolve(
    PLAIN,
    decisions=[Decision(kind="gate", title="Held")],
    models=[LearntModel(algorithm="a", study="s", name="gain", content=2)],
)
OUT = Path("sheet")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OUT.mkdir()


@pytest.mark.parametrize("has_ledger", [True, False])
@pytest.mark.parametrize("name", ["results.json", "report.html", "measurements.csv", "summary.md"])
def test_an_edited_file_stops_a_run_before_it_starts(name, has_ledger):
    FULL.save(OUT)
    if not has_ledger:
        (OUT / LEDGER).unlink()
    with (OUT / name).open("a") as file:
        file.write("\n ")
    with pytest.raises(UsageError, match=name), Output(OUT, overwrite=True).claim():
        pytest.fail("The run began.")


@pytest.mark.parametrize("has_ledger", [True, False])
def test_overwriting_clears_only_what_the_earlier_run_wrote(has_ledger):
    FULL.save(OUT)
    if not has_ledger:
        (OUT / LEDGER).unlink()
    (OUT / "mine.json").touch()
    PLAIN.save(OUT, overwrite=True)
    assert {p.name for p in OUT.glob("[!.]*")} == {
        "mine.json",
        "results.json",
        "report.html",
        "measurements.csv",
    }


def test_models_reports_and_exports_go_beside_the_users_files_and_links():
    Path("thesis.tex").write_text("mine")
    (OUT / "gain.json").write_text("mine")
    FULL.save(OUT)
    (OUT / "summary.md").write_text("mine")
    (OUT / "export").mkdir()
    (OUT / "export/tables.tex").symlink_to(Path("thesis.tex").resolve())
    for _ in range(2):
        said = CliRunner().invoke(command, ["report", str(OUT), "--export", "latex"])
        assert said.exit_code == 0 and "summary-2.md" in said.output and "tables-2.tex" in said.output
    assert {(OUT / n).read_text() for n in ("gain.json", "summary.md", "export/tables.tex")} == {"mine"}
    assert (OUT / "gain-2.json").read_text() == "2" and (OUT / "export/tables.tex").is_symlink()


def test_working_files_keep_clear_of_the_users():
    (OUT / ".run").mkdir()
    (OUT / ".run/journal.jsonl").write_text("mine")
    with workspace(OUT, overwrite=True, resume=False) as store:
        (store / "note.txt").write_text("mine")
    assert [path.read_text() for path in OUT.rglob("*") if path.is_file()] == ["mine", "mine"]


def test_a_catalogue_leaves_a_home_page_alone():
    (OUT / "index.html").write_text("mine")
    with pytest.raises(UsageError, match=r"index\.html"):
        next(Catalogue(OUT).fill(["triangulation"]))


def test_two_runs_get_two_folders_and_cannot_share_one():
    with output_folder(None, ["far,token=Qx7plum"]) as one, output_folder(None, ["far,token=Qx7plum"]) as two:
        assert one != two and "plum" not in one.name
        with Output(one).claim(), pytest.raises(UsageError, match="Another run"):
            PLAIN.save(one, overwrite=True)
    assert not one.parent.exists()


def test_a_stray_results_file_does_not_replace_the_report_of_the_run_beside_it():
    PLAIN.save(OUT)
    FULL.save("other")
    page = (OUT / "report.html").read_bytes()
    said = CliRunner().invoke(command, ["report", str(Path("other/results.json").rename(OUT / "may.json"))])
    assert said.exit_code == 2 and "folder of its own" in said.output
    assert (OUT / "report.html").read_bytes() == page


def test_exports_do_not_outlive_their_run_unless_they_were_edited():
    FULL.save(OUT)
    CliRunner().invoke(command, ["report", str(OUT), "--export", "latex", "--export", "markdown"])
    (OUT / "export/tables.md").write_text("mine")
    FULL.save(OUT, overwrite=True)
    assert (OUT / "export/tables.tex").exists()
    PLAIN.save(OUT, overwrite=True)
    assert [path.name for path in (OUT / "export").iterdir()] == ["tables.md"]


def test_a_file_called_export_gets_a_plain_error():
    PLAIN.save(OUT)
    (OUT / "export").write_text("mine")
    said = CliRunner().invoke(command, ["report", str(OUT), "--export", "latex"])
    assert said.exit_code == 2 and "Cannot write to" in said.output


def test_only_a_run_that_never_started_is_replaced_unasked():
    Path("broken.py").write_text("import no_such_library")
    for _ in range(2):
        said = CliRunner().invoke(command, ["characterise", "broken.py:A", "--jobs=1", f"--out={OUT}"])
        assert said.exit_code == 1 and "no_such_library" in said.output
    FULL.save(OUT)
    with pytest.raises(UsageError, match="already holds"):
        PLAIN.save(OUT)
