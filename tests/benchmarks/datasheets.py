"""Whole commands: their time, the gain from a second worker, and the largest process.

With --large, also a folder of 200 12-bit images of 20 megapixels, which needs 6 GB of temporary disk.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np

from snellen import Image, data


def command(*arguments, cache=None):
    """The seconds that a command takes, and the most megabytes that any one of its processes holds."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache} if cache else {})
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        main = subprocess.Popen(
            [sys.executable, "-m", "snellen", *arguments],
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(main.pid, 0)
        assert status == 0, arguments
        peak = usage.ru_maxrss / 1e3  # covers the workers too, as the main process waits for them
        return time.perf_counter() - started, peak


def report(label, *arguments, repeats=1, cache=None):
    runs = [command(*arguments, cache=cache) for _ in range(repeats)]
    seconds = statistics.median(run[0] for run in runs)
    print(f"{label}: {seconds:.2f} s, largest process {max(run[1] for run in runs):.0f} MB")
    return seconds


def write_large_images(folder):
    photographs = data.photographs(4095)
    names = list(photographs.scenes)

    def write(index):
        tile = photographs.load(names[index % len(names)]).pixels
        pixels = np.pad(tile, ((0, 3648 - tile.shape[0]), (0, 5472 - tile.shape[1])), "symmetric")
        noisy = data.add_noise(Image(pixels, 4095), 8, np.random.default_rng(index))
        Path(folder, f"{index}.png").write_bytes(imagecodecs.png_encode(noisy.pixels, level=1))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(200)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        report("first run, with compilation", "characterise", "harris", "--effort", "quick", cache=empty)
    command("characterise", "harris", "corner-fit", "--effort", "quick")  # compiles them
    report("list", "list", repeats=9)
    for name in "harris", "opencv-harris", "opencv-sift", "corner-fit", "random-points":
        for effort in "quick", "standard":
            report(f"{name}, {effort}", "characterise", name, "--effort", effort, "--jobs", "2")
    ratios = [
        command("characterise", "harris", "--jobs", "1")[0]
        / command("characterise", "harris", "--jobs", "2")[0]
        for _ in range(3)
    ]
    print(f"two workers against one: {statistics.median(ratios):.2f}×")
    if "--large" in sys.argv:
        with tempfile.TemporaryDirectory() as images:
            with ProcessPoolExecutor(1) as apart:  # or our peak memory would be passed on to the command
                apart.submit(write_large_images, images).result()
            report("200 images of 20 megapixels", "characterise", "harris", "--data", images, "--jobs", "2")
