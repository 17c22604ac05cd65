"""A thorough repeatability study, which uses every image, of 1,000 and of 10,000 small images."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image

import snellen
from snellen import data

if __name__ == "__main__":
    photographs, rng = data.photographs(), np.random.default_rng(0)
    sources = [photographs.load(name) for name in photographs.scenes]
    snellen.characterise("harris", study="repeatability", effort="quick", progress=False)
    for count in 1_000, 10_000:
        with tempfile.TemporaryDirectory() as images, tempfile.TemporaryDirectory() as out:
            for index in range(count):
                crop = sources[index % len(sources)].crop(*rng.integers(0, 240, 2), 64, 48)
                PIL.Image.fromarray(data.add_noise(crop, 1, rng).pixels).save(Path(images, f"{index}.png"))
            started = time.perf_counter()
            results = snellen.characterise(
                "harris", data=images, study="repeatability", effort="thorough", out=out, progress=False
            )
            seconds = time.perf_counter() - started
            print(
                f"{count} images in {results.select('repeatability')[0].n} scenes: "
                f"{1e3 * seconds / count:.1f} ms an image, main process "
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB, "
                f"report {Path(out, 'report.html').stat().st_size / 1e6:.1f} MB"
            )
