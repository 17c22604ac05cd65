"""A plugin with two rounds, an artefact and the user's images, whose jobs take long enough to interrupt."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import PIL.Image

STUDY = """
import time
import numpy as np
import snellen

@snellen.hookimpl
def snellen_studies():
    return [snellen.Study(name="steps", kind="detector", target="steps:Steps")]

class Steps:
    inputs = 1

    def plan(self, context, done):
        if "offset" not in done.artefacts:
            return [snellen.Job("fit", context.seed("fit"))]
        return [snellen.Job(f"test-{i}", context.seed(i), needs=("offset",)) for i in range(24)]

    def run(self, job, trial):
        rng = np.random.default_rng(job.seed)
        if job.key == "fit":
            trial.keep("offset", rng.random())
            time.sleep(0.05)
            return {"x": 0.5}
        image = trial.context.data.load("a.png")
        return {"x": trial.detect(image).xy[0, 0] + trial.artefact("offset") + rng.random()}

    def summarise(self, context, done):
        scenes = {job.key: seen["x"] for job, seen in done.finished}
        row = snellen.Measurement(metric="x", value=sum(scenes.values()), n=len(scenes), scenes=scenes)
        return snellen.Summary(measurements=[row], models={"offset": {"by": 2}})

    def predict(self, model, images, trial):
        return {"sentences": ["Fine."], "points": {"x": trial.detect(images[0]).xy[:, 0] + model["by"]}}
"""
DETECTOR = """
import time
import numpy as np
import snellen
from neighbour import PAUSE

class Slow:
    def __init__(self, seed=0):
        self.seed = seed

    def detect(self, image):
        time.sleep(PAUSE)
        return snellen.Features([[image.mean() + np.random.default_rng(self.seed).random(), 0]])
"""
COMMAND = ("characterise", "mine.py:Slow", "--study", "steps", "--data", "images")


def set_up(install, folder, pause):
    install("steps", STUDY)
    (folder / "mine.py").write_text(DETECTOR)
    (folder / "neighbour.py").write_text(f"import os; PAUSE = float(os.environ.get('PAUSE', {pause}))")
    (folder / "images").mkdir()
    PIL.Image.fromarray(np.full((20, 30), 51, np.uint8)).save(folder / "images/a.png")


def wait_for_jobs(process, out, count):
    """Wait until the run in ``out`` has journalled ``count`` jobs."""
    journal = out / ".run/journal.jsonl"
    while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") >= count):
        time.sleep(0.005)
    assert process.poll() is None


def kill_after(jobs, *options):
    """Start a run in ``o``, slowly enough to catch it, and kill it when it has journalled ``jobs`` jobs."""
    command = [sys.executable, "-m", "snellen", *COMMAND, "--out", "o", "--jobs", "2", *options]
    process = subprocess.Popen(command, env=os.environ | {"PAUSE": "0.04"})
    wait_for_jobs(process, Path("o"), jobs)
    process.kill()
    process.wait()
