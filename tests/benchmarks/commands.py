"""Each feature with a fast algorithm: the command on a usual input and on ten times it, and the API on the first.

    python tests/benchmarks/commands.py [ROW...] [--cpu] [--inputs DIR]

`tune`, `table`, `first`, `workers` and `huge` run only if they are named. `huge` needs 6 GB of temporary disk.
"""

import argparse
import contextlib
import io
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from processes import command

HARRIS = "harris --data . --effort quick"
HLOC = "stored-matches,features=features.h5,matches=matches.h5"
ROWS = {  # the function in inputs.py that writes its data, and its command
    "list": (None, "list"),
    "check": (None, "check harris"),
    "catalogue": (None, "characterise --all --kind operator --effort quick"),
    "characterise": ("photographs", f"characterise {HARRIS}"),
    "predict": ("photographs", "predict ../finished *.png"),
    "report": ("photographs", "report ../finished"),
    "unfinished": ("photographs", "report ../unfinished"),
    "budget": ("photographs", "compare harris harris,shi_tomasi=true --data . --budget 8"),
    "tune": (
        None,
        "tune harris --effort quick --vary sigma=0.7:3 --trials 3 --for 'repeatability at noise 5'",
    ),
    "truth": ("points", "characterise harris --data points.csv --study truth"),
    "burst": ("bursts", "characterise harris --data . --group-by folder --study burst"),
    "camera": ("bursts", "camera ."),
    "real-boards": ("boards", "characterise opencv-chessboard --data . --real-only"),
    "drawn-boards": (None, "characterise opencv-chessboard --effort quick"),
    "capability": ("parts", "characterise circle-gauge --data parts.csv --real-only --set tolerance=1"),
    "pose": ("pairs", "characterise opencv-orb,descriptors=true --data pairs.txt --real-only"),
    "stored-matches": ("pairs", f"characterise {HLOC} --data pairs.txt"),
    "table": ("table", "characterise gaussian-bayes --data table.csv"),
    "trained": ("classes", "characterise model.py:Model --data images"),
    "predictions": ("predictions", "characterise predictions --data a.csv"),
    "gate": ("predictions", "compare a.csv --baseline b.csv"),
    "objects": ("shapes", "characterise shape-finder --data ."),
    "stored-boxes": ("boxes", "characterise stored-boxes,results=results.json --data truth.json"),
}
USUAL = [name for name in ROWS if name not in ("tune", "table")]
JOBS_DONE = 20  # by the small unfinished run


def apart(function, *arguments):
    """Call it in a process of its own, as a command would inherit our peak memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def write(name, folder, times):
    import inputs
    import numpy as np

    folder.mkdir(parents=True)
    getattr(inputs, name)(folder, times, np.random.default_rng(times))


def interrupt(folder, run, jobs):
    line = ["characterise", "harris", "--data", folder, "--effort", "thorough", "--out", run]
    journal = run / ".run" / "journal.jsonl"
    with subprocess.Popen([sys.executable, "-m", "snellen", *line], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") >= jobs):
            time.sleep(0.1)
        process.terminate()


def prepare(root, source, line, times):
    """The folder in which the command runs, and its arguments."""
    folder = root / str(times) / source if source else root
    if not folder.exists():
        apart(write, source, folder, times)
    if "../finished" in line and not (folder.parent / "finished").exists():
        command("characterise", *HARRIS.split(), "--out", "../finished", cwd=folder)
    if "../unfinished" in line and not (folder.parent / "unfinished").exists():
        interrupt(folder, folder.parent / "unfinished", JOBS_DONE * times)
    return folder, shlex.split(line.replace("*.png", " ".join(path.name for path in folder.glob("*.png"))))


def by_command(folder, words):
    with tempfile.TemporaryDirectory() as scratch:
        writes = words[0] in ("characterise", "compare", "tune", "camera")
        return command(*words, *["--out", Path(scratch, "out.toml")] * writes, cwd=folder)


def by_api(folder, words, cpu):
    """The seconds of the same request, in a process that has imported the function. None if there is none."""
    import snellen

    first = next((index for index, word in enumerate(words) if word.startswith("--")), len(words))
    if "--all" in words or not hasattr(snellen, words[0]):
        return None
    function, settings = getattr(snellen, words[0]), {}
    for option in "\0".join(words[first:]).split("--")[1:]:
        name, value, *_ = *option.strip("\0").split("\0"), True
        key, _, given = str(value).partition("=")
        match name:
            case "set":
                settings["options"] = {key: float(given)}
            case "vary":
                settings["vary"] = {key: tuple(map(float, given.split(":")))}
            case "for":
                settings["objective"] = value
            case _:
                settings[name.replace("-", "_")] = int(key) if key.isdigit() else value
    clock = (lambda: sum(os.times()[:4])) if cpu else time.perf_counter
    with contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        started = clock()
        function(*words[1:first], **settings)
        return clock() - started


def row(root, name, cpu):
    source, line = ROWS[name]
    requests = [prepare(root, source, line, times) for times in ((1, 10) if source else (1,))]
    costs = [by_command(*request) for request in requests]
    small, large, *_ = *(cost.cpu_seconds if cpu else cost.seconds for cost in costs), None
    figures = small, large, large and large / small, apart(by_api, *requests[0], cpu)
    cells = ("" if figure is None else f"{figure:.1f}" for figure in figures)
    print(f"| `{name}` | {' | '.join(cells)} | {costs[-1].megabytes:.0f} |", flush=True)


def long_rows(root, names):
    if "first" in names:
        with tempfile.TemporaryDirectory() as cache:
            empty = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), cache)
            first = command("characterise", "harris", "--effort", "quick", environment=empty)
        print(f"a first quick datasheet, with compilation: {first.seconds:.1f} s")
    if "workers" in names:
        one, two = (command("characterise", "harris", "--jobs", jobs).seconds for jobs in (1, 2))
        print(f"two workers against one: {one / two:.2f}×")
    if "huge" in names:
        cost = by_command(*prepare(root, "huge", "characterise harris --data .", 1))
        print(f"200 images of 20 megapixels: {cost.seconds:.0f} s, largest process {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", default=USUAL, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, which a busy machine disturbs less")
    parser.add_argument("--inputs", type=Path, metavar="DIR", help="keep the inputs here, and use them again")
    given = parser.parse_args()
    if unknown := set(given.rows) - {*ROWS, "first", "workers", "huge"}:
        parser.error(f"there is no row {unknown.pop()}")
    with tempfile.TemporaryDirectory() as temporary:
        (root := (given.inputs or Path(temporary)).resolve()).mkdir(exist_ok=True)
        if names := [name for name in given.rows if name in ROWS]:
            print("| Row | Small (s) | Large (s) | Growth | Small, by the API (s) | Largest process (MB) |")
            print("|---|--:|--:|--:|--:|--:|")
        for name in names:
            row(root, name, given.cpu)
        long_rows(root, given.rows)
