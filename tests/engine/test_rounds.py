"""A third party's study and layout: rounds, artefacts, seeds, and where its code runs."""

import os

import pytest
from harness import one

import snellen

PLUGIN = """
import os, time
import numpy as np
import snellen

@snellen.hookimpl
def snellen_studies():
    return [
        snellen.Study(name=name.lower(), kind="classifier", target=f"rounds:{name}", options={"shift": 0})
        for name in ("Fit", "Declines", "Breaks")
    ]

@snellen.hookimpl
def snellen_datasets():
    return [snellen.Dataset(name="number", target="rounds:Number", kinds="classifier")]

class Number:
    digest, notes, white = "d", ["One number."], 255

    def recognises(self, path):
        return path.suffix == ".number"

    def open(self, request):
        self.value = float(request.path.read_text())
        return self

class Mean:
    def __init__(self, workers=None, seed=0):
        self.traits, self.seed = snellen.Traits(most_workers=workers), seed

    def fit(self, X, y):
        self.mean = np.mean(y)

    def predict(self, X):
        time.sleep(0.05)
        return [self.mean, os.getpid(), int(os.environ["OMP_NUM_THREADS"]), self.seed]

class Fit:
    def plan(self, context, done):
        if "model" not in done.artefacts:
            return [snellen.Job("fit", context.seed("fit"))]
        return [snellen.Job(f"test-{i}", i, {"test": True}, needs=("model",)) for i in range(8)]

    def run(self, job, trial):
        if job.key == "fit":
            trial.call("fit", None, [trial.context.data.value, trial.context.options["shift"]])
            trial.keep("model", trial.algorithm)
            return {}
        trial.use(trial.artefact("model"))
        return {"answer": trial.call("predict", [0] * 4)}

    def summarise(self, context, done):
        mean, pids, threads, seeds = np.array([seen["answer"] for _, seen in done.where(test=True)]).T
        values = {"mean": mean.mean(), "workers": len(set(pids)), "threads": threads.max(), "seed": seeds[0]}
        values |= {"summariser": os.getpid(), "undefined": np.nan}
        rows = [snellen.Measurement(metric=name, value=value, n=8) for name, value in values.items()]
        return snellen.Summary(measurements=rows)

class Declines(Fit):
    def plan(self, context, done):
        raise snellen.Skip("Not today.")

class Breaks(Fit):
    def plan(self, context, done):
        os._exit(1)
"""


@pytest.fixture
def run(install, tmp_path):
    install("rounds", PLUGIN)
    (tmp_path / "x.number").write_text("10")
    return lambda name, **settings: snellen.characterise(name, data=tmp_path / "x.number", jobs=2, **settings)


def test_a_model_fitted_in_one_round_serves_the_next(run, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    results = run("rounds:Mean", study=["fit", "declines", "breaks"], options={"shift": 4})
    values = {row.metric: row.value for row in results.measurements}
    assert (values["mean"], values["threads"], values["undefined"]) == (7, 1, None)
    assert values["summariser"] != os.getpid() and values["seed"] != 0
    assert results.skipped[0].reason == "Not today."
    assert (one(results.failures).study, results.failures[0].kind) == ("breaks", "crash")
    assert results.provenance.data[0].notes == ["One number."]


def test_an_algorithm_may_ask_for_fewer_workers(run):
    assert one(run("rounds:Mean,workers=1", study="fit").select("workers")).value == 1
