"""Running only the first jobs of a study, and extending such a run."""

import pytest
from harness import one

import snellen
from snellen.engine.progress import Silent
from snellen.workflows.run.characterisation import prepare
from snellen.workflows.run.execution import Run

PLUGIN = """
import attrs, snellen
from snellen import stats, study

@snellen.hookimpl
def snellen_studies():
    return [snellen.Study(name=n.lower(), kind="operator", target=f"prefixes:{n}") for n in ("Count", "Whole")]

class Noting:
    def __init__(self, log=""):
        self.log = log

    def apply(self, image):
        return image

@attrs.frozen
class Prepare(study.Step[None]):
    shared = True

    def run(self, trial) -> None:
        trial.keep("ready", 1)

@attrs.frozen
class Look(study.Step[int]):
    @property
    def headline(self):
        return self.seed % 2 == 0

    def run(self, trial) -> int:
        with open(trial.algorithm.log, "a") as log:
            print(self.seed, file=log)
        return self.seed

class Count(study.Procedure):
    def steps(self, context, done):
        return [Look(str(i), i) for i in range(10)] if "ready" in done.artefacts else [Prepare("", 0)]

    def conclude(self, context, done):
        seen = done.require(Look)
        high = sum(seen) + stats.mean_interval(seen).high - stats.mean_interval(seen).value
        row = snellen.Measurement(metric="sum", value=sum(seen), high=high, n=len(seen))
        return snellen.Summary(measurements=[row])

class Whole:
    def plan(self, context, done):
        return [snellen.Job(str(i)) for i in range(3)]

    def run(self, job, trial):
        return {}

    def summarise(self, context, done):
        return snellen.Summary(measurements=[snellen.Measurement(metric="jobs", value=len(done.finished), n=3)])
"""


def test_a_larger_limit_extends_a_run_and_repeats_no_job(install, tmp_path):
    install("prefixes", PLUGIN)
    (store := tmp_path / "store").mkdir()

    def run(**upto):
        given = {"study": ["count", "whole"], "upto": upto, "jobs": 1}
        request, _ = prepare([f"prefixes:Noting,log={tmp_path / 'calls.log'}"], given)
        return Run(request, store, Silent()).results()

    first = run(count=4, whole=2)
    assert one(first.measurements).value == 0 + 2 + 4  # after the preparation, headline steps come first
    # Student's reach for three scenes of deviation 2, and room for a fourth 3 deviations out, enlarged for so few.
    reach = 4.3027 * 2 / 3**0.5 + (1 + 40 / 3**2) * 3 * 2 / 4
    assert one(first.measurements).high - 6 == pytest.approx(reach, rel=1e-4)
    assert (first.sections[0].jobs, first.sections[0].planned) == (4, 11)
    assert one(first.skipped).study == "whole"
    assert first.provenance.algorithms[0].upto == {"count": 4, "whole": 0}
    second = run(count=7, whole=3)
    assert [row.value for row in second.measurements] == [0 + 2 + 4 + 6 + 8 + 1, 3]
    assert (tmp_path / "calls.log").read_text().split() == ["0", "2", "4", "6", "8", "1"]


@pytest.mark.parametrize("upto", [{"locolisation": 3}, {"localisation": -1}, {"localisation": 1.5}])
def test_a_limit_that_means_nothing_is_refused(upto):
    with pytest.raises(snellen.UsageError, match="localisation"):
        prepare(["harris"], {"upto": upto})
