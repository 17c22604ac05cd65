"""Every command and every study, through the command line and the API, on a small input and on ten times it.

    python tests/benchmarks/commands.py [WORD...] [--large]

WORD chooses rows. --large adds 200 12-bit images of 20 megapixels, which need 6 GB of temporary disk.
"""

import contextlib
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np
from processes import command

import snellen
from snellen import Image, data

SUBJECTS = {  # a quick algorithm of each kind, so that the time is the study's, and what grows tenfold
    "detector": ("harris", "photographs"),
    "matcher": ("opencv-orb-matcher", "photographs"),
    "representation": ("hog", "classes"),
    "classifier": ("gaussian-bayes", "table"),
    "operator": ("gaussian-blur", "photographs"),
    "estimator": ("line-fit", None),
}


def write_images(folder, count, width, height, white=255, classes=0):
    """Mirrored and shifted copies of the bundled photographs, each with noise of its own."""
    photographs = data.photographs(white)
    names = list(photographs.scenes)[: classes or None]

    def write(index):
        rng, name = np.random.default_rng(index), names[index % len(names)]
        tile = np.roll(photographs.load(name).pixels, rng.integers(0, 40, 2), (0, 1))[:height, :width]
        pixels = np.pad(tile, ((0, height - tile.shape[0]), (0, width - tile.shape[1])), "symmetric")
        noisy = data.add_noise(Image(pixels, white), white / 512, rng)
        path = Path(folder, name if classes else "", f"{index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(imagecodecs.png_encode(noisy.pixels, level=1))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(count)))


def write_inputs(folder, times):
    """8 photographs of 640×480, 200 images of 64×48 in 5 classes, and 2,000 rows of 20 features; or more."""
    write_images(folder / "photographs", 8 * times, 640, 480)
    write_images(folder / "classes", 200 * times, 64, 48, classes=5)
    rng = np.random.default_rng(times)
    labels = rng.integers(0, 4, 2000 * times)
    features = rng.normal(size=(len(labels), 20)) + rng.normal(0, 0.4, (4, 20))[labels]
    header = ",".join(["label", *(f"x{i}" for i in range(20))])
    np.savetxt(folder / "table.csv", np.c_[labels, features], "%.5g", ",", header=header, comments="")
    return {name: folder / name for name in ("photographs", "classes")} | {"table": folder / "table.csv"}


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def row(label, *cells):
    print(
        "|",
        label,
        "|",
        " | ".join("" if c is None else f"{c:.2g}" if c < 10 else f"{c:.0f}" for c in cells),
        "|",
    )
    sys.stdout.flush()


def studies(small, large, wanted):
    print("| Study, at `standard` effort | Small (CPU s) | Large (CPU s) |\n|---|---|---|")
    for kind, (name, grown) in SUBJECTS.items():
        if wanted(kind):
            runs = [
                snellen.characterise(name, data=inputs.get(grown), progress=False)
                for inputs in (small, large)[: 1 + bool(grown)]
            ]
            assert not any(run.failures for run in runs), name
            spent = [{section.study: section.seconds for section in run.sections} for run in runs] + [{}]
            for study in spent[0]:
                row(f"{kind}: `{study}`", spent[0][study], spent[1].get(study))
            row(f"{kind}: all, in wall time", *[*(run.provenance.seconds for run in runs), None][:2])


def run(images):
    return images.parent / "run"


def commands(small, large, wanted):
    print("| Command | Small (s) | Large (s) | Small, through the API (s) |\n|---|---|---|---|")
    quick = ["--effort", "quick", "--overwrite"]
    vary, metric = ["--vary", "sigma=0.7:3", "--trials", "8"], "repeatability at noise 5"
    lines = {
        "list": lambda images: ["list"],
        "show": lambda images: ["show", "harris"],
        "new": lambda images: ["new", f"corners{len(list(images.iterdir()))}", "--kind", "detector"],
        "check": lambda images: ["check", "harris"],
        "characterise": lambda images: ["characterise", "harris", "--data", images, *quick, "--out", run(images)],
        "report": lambda images: ["report", run(images)],
        "predict": lambda images: ["predict", run(images), *sorted(images.iterdir())],
        "compare": lambda images: ["compare", "harris", "harris,shi_tomasi=true", "--data", images, *quick],
        "compare --baseline": lambda images: ["compare", "harris", "--baseline", run(images), "--overwrite"],
        "tune": lambda images: ["tune", "harris", *vary, "--for", metric, "--data", images, *quick],
    }  # fmt: skip
    images, shared = small["photographs"], {"effort": "quick", "progress": False}
    calls = {
        "check": lambda: snellen.check("harris"),
        "characterise": lambda: snellen.characterise("harris", data=images, **shared),
        "predict": lambda: snellen.predict(run(images), *sorted(images.iterdir())),
        "compare": lambda: snellen.compare("harris", "harris,shi_tomasi=true", data=images, **shared),
        "compare --baseline": lambda: snellen.compare("harris", baseline=run(images), progress=False),
        "tune": lambda: snellen.tune(
            "harris", vary={"sigma": (0.7, 3)}, trials=8, objective=metric, data=images, **shared
        ),
    }  # fmt: skip
    for name, line in lines.items() if wanted("commands") else ():
        sizes = (small,) if name in ("list", "show", "new", "check") else (small, large)
        seconds = [command(*line(i["photographs"]), cwd=images.parent).seconds for i in sizes]
        row(f"`{name}`", *[*seconds, None][:2], timed(calls[name])[1] if name in calls else None)


def harness(folder, wanted):
    if wanted("first"):
        empty = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), str(folder / "cache"))
        first = command("characterise", "harris", "--effort", "quick", environment=empty)
        print(f"a first quick datasheet, with compilation: {first.seconds:.1f} s")
    if wanted("workers"):
        one, two = (command("characterise", "harris", "--jobs", jobs).seconds for jobs in (1, 2))
        print(f"two workers against one: {one / two:.2f}×")
    if "--large" in sys.argv:
        with ProcessPoolExecutor(1) as apart:  # or our peak memory would be passed on to the command
            apart.submit(write_images, folder / "huge", 200, 5472, 3648, 4095).result()
        cost = command("characterise", "harris", "--data", folder / "huge")
        print(f"200 images of 20 megapixels: {cost.seconds:.0f} s, largest process {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if not word.startswith("--")]

    def wanted(word):
        return not words or word in words

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        small, large = (write_inputs(Path(scratch, str(times)), times) for times in (1, 10))
        command("characterise", "harris", "--effort", "quick")  # compiles the kernels
        commands(small, large, wanted)
        studies(small, large, wanted)
        harness(Path(scratch), wanted)
