"""How busy is the one copy of a detector that lives on a GPU?

    python tests/benchmarks/one_gpu.py [--effort standard] [--network [--device cuda]]

The planted detector sleeps 40 ms for a batch of up to 16. With --network it is a small convolutional network in
torch, whose weights are drawn from a seed. Each is run with one worker, which also fills the cache of compiled
kernels, and then with helpers on every core. The target is that the detector is busy for 70% of the run, or else
the other core is: that is the CPU time of every process but the detector's, over the run's.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import snellen

LOG = "ONE_GPU_LOG"
POINTS = 300


class Planted:
    """Its points are the steepest places of a coarse grid, which cost next to nothing to find."""

    traits = snellen.Traits(most_workers=1, smallest_image=16)

    def detect(self, image):
        return self.detect_batch([image])[0]

    def detect_batch(self, images):
        started = time.time()
        found = self.find(images)
        with Path(os.environ[LOG]).open("a") as log:
            print(started, time.time(), len(images), time.process_time(), file=log)
        return found

    def find(self, images):
        ready, found = time.perf_counter() + 0.04, []
        for image in images:
            score = np.abs(np.diff(np.diff(image[::6, ::6], axis=0), axis=1))
            best = np.argsort(-score, axis=None, kind="stable")[:POINTS]
            y, x = np.unravel_index(best, score.shape)
            found.append(snellen.Features(6.0 * np.c_[x, y] + 3, score[y, x]))
        time.sleep(max(0, ready - time.perf_counter()))
        return found


class Network(Planted):
    """The local maxima of the energy in the last of six layers."""

    def __init__(self, device="cpu", width=32):
        import torch

        torch.manual_seed(0)
        torch.backends.cudnn.allow_tf32 = False  # whose rounding would set a batch apart from single calls
        layers = []
        for before in (1, *[width] * 5):
            layers += [torch.nn.Conv2d(before, width, 3, padding=1, padding_mode="replicate", bias=False)]
            layers += [torch.nn.ReLU()]
        layers[0].weight.data -= layers[0].weight.data.mean((2, 3), keepdim=True)  # blind to flat areas
        self.device, self.layers = device, torch.nn.Sequential(*layers).to(device).eval()

    def find(self, images):
        import torch

        with torch.inference_mode():
            energy = self.layers(torch.from_numpy(np.stack(images))[:, None].to(self.device)).norm(dim=1)
            peaks = energy * (energy == torch.nn.functional.max_pool2d(energy, 7, 1, 3))
            scores, places = (
                part.cpu().numpy() for part in peaks.flatten(1).topk(min(POINTS, peaks[0].numel()))
            )
        xy = np.stack(np.divmod(places, energy.shape[2])[::-1], axis=-1).astype(float)
        return [snellen.Features(own[s > 1e-6], s[s > 1e-6]) for own, s in zip(xy, scores, strict=True)]


def measure(algorithm, effort, jobs):
    """A line about one run, the larger of its two shares, and the measurements that must not depend on the workers."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ[LOG] = str(log := Path(folder, "calls.log"))
        cpu, started = sum(os.times()[:4]), time.time()
        sheet = snellen.characterise(algorithm, effort=effort, jobs=jobs, beside="none", progress=False)
        cpu, wall = sum(os.times()[:4]) - cpu, time.time() - started
        begun, ended, sizes, own_cpu = np.loadtxt(log, ndmin=2).T
    busy, other = np.sum(ended - begun), cpu - own_cpu[-1]
    line = (
        f"{jobs} worker(s): {wall:.1f} s; {sizes.sum():.0f} images in {len(sizes)} calls; the detector was busy for "
        f"{busy / wall:.0%} of the run ({busy / (ended[-1] - begun[0]):.0%} from its first call to its last); "
        f"the other core for {other / wall:.0%}; {cpu:.1f} CPU-seconds in all; the first call came after "
        f"{begun[0] - started:.1f} s, and the last {started + wall - ended[-1]:.1f} s before the end; "
        f"{sum(failure.count for failure in sheet.failures)} failures"
    )
    timings = {(s.study, metric.name) for s in sheet.sections for metric in s.metrics if metric.timing}
    figures = [row for row in sheet.measurements if (row.study, row.metric) not in timings]
    return line, max(busy, other) / wall, figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--network", action="store_true")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=psutil.cpu_count())
    chosen = parser.parse_args()
    name = f"{__file__}:" + (f"Network,device='{chosen.device}'" if chosen.network else "Planted")
    (first, _, alone), (second, share, helped) = (measure(name, chosen.effort, n) for n in (1, chosen.jobs))
    same = repr(alone) == repr(helped)
    print(first, second, f"The {len(alone)} figures are {'the same' if same else 'NOT the same'}.", sep="\n")
    sys.exit(not (same and share >= 0.7))
