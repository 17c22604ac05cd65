"""The speed of our representations beside the fastest peers. Name jobs to run only those.

python tests/benchmarks/representations.py [sift hog kmeans triangle parzen gabor memory]
"""

import sys
import time
import tracemalloc

from timing import race, restart_fairly, show

restart_fairly()

import cv2  # noqa: E402
import numpy as np  # noqa: E402

from snellen import data  # noqa: E402
from snellen.stats.parzen import parzen  # noqa: E402
from snellen_plugins.representations import coding  # noqa: E402
from snellen_plugins.representations.bag_of_words import BagOfWords  # noqa: E402
from snellen_plugins.representations.filter_banks import Gabor  # noqa: E402
from snellen_plugins.representations.hog import Hog  # noqa: E402
from snellen_plugins.representations.kmeans import kmeans, nearest  # noqa: E402
from snellen_plugins.representations.patches import WhitenedPatches  # noqa: E402
from snellen_plugins.representations.sift import Sift  # noqa: E402
from snellen_plugins.representations.triangle_coding import TriangleCoder  # noqa: E402

cv2.setNumThreads(1)
PHOTOGRAPHS = data.photographs()
rng = np.random.default_rng(0)


def tiles(count, colour=True):
    """Random 32×32 pieces of a photograph, as uint8."""
    pixels = PHOTOGRAPHS.load("astronaut.png", colour=colour).pixels
    return [pixels[y : y + 32, x : x + 32].copy() for y, x in rng.integers(0, 480, (count, 2))]


def as_floats(images):
    return [image.astype(np.float32) / 255 for image in images]


def sift():
    for side in (256, 512):
        image = PHOTOGRAPHS.load("camera.png").pixels[:side, :side].copy()
        ours, theirs, (floats,) = Sift(patch=16, step=8), cv2.SIFT_create(), as_floats([image])
        # OpenCV's cell is 1.5 times a keypoint's size, so these cover the same 16 pixels.
        centres = np.arange(7.5, side - 8, 8)
        points = [cv2.KeyPoint(x, y, 8 / 3, 0) for y in centres for x in centres]
        assert ours.dense(floats).size == theirs.compute(image, points)[1].size
        calls = {
            "snellen": lambda o=ours, f=floats: o.dense(f),
            "OpenCV": lambda t=theirs, i=image, p=points: t.compute(i, p),
        }
        show(f"dense SIFT, {side}×{side}, {len(points)} descriptors", race(calls, 7), 3)


def hog():
    theirs = cv2.HOGDescriptor((32, 32), (16, 16), (8, 8), (8, 8), 9)
    for colour in (False, True):
        images, ours = tiles(2000, colour), Hog(colour=colour)
        floats = as_floats(images)
        calls = {
            "snellen": lambda o=ours, f=floats: o.encode(f),
            "OpenCV": lambda i=images: np.array([theirs.compute(image) for image in i]),
        }
        show(f"HOG, 2,000 × 32×32, {'colour' if colour else 'grey'}", race(calls, 7), 1.5)


def kmeans_():
    import faiss

    faiss.omp_set_num_threads(1)
    dense = [
        Sift(step=5).dense(PHOTOGRAPHS.load(name).pixels).reshape(-1, 128) for name in PHOTOGRAPHS.scenes
    ]
    points = rng.permutation(np.concatenate(dense))[:100_000]
    kmeans(points[:100], 4)

    def theirs(iterations):
        model = faiss.Kmeans(128, 1000, niter=iterations, seed=0)
        model.train(points)
        return model.centroids

    calls = {f"snellen, {n} rounds": lambda n=n: kmeans(points, 1000, n).centres for n in (2, 3)}
    calls |= {f"faiss, {n} iterations": lambda n=n: theirs(n) for n in (10, 25)}  # 25 is its default
    print(f"k-means, {len(points):,} × 128, K = 1,000 (target 2× at equal inertia)")
    for name, call in calls.items():
        started = time.perf_counter()
        centres = call()
        seconds = time.perf_counter() - started
        print(
            f"    {name}: {seconds:.2f} s, inertia {np.square(points - centres[nearest(points, centres)]).sum():.0f}"
        )


def triangle():
    patches, images = WhitenedPatches(), as_floats(tiles(20))
    patches.fit(images)
    descriptors = [patches.dense(image).reshape(-1, 108) for image in images]
    words = rng.permutation(np.concatenate(descriptors))[:1600] * np.float32(0.8)
    cell = coding.cells_of((np.indices((27, 27))[::-1].reshape(2, -1).T + 0.5) / 27, 2)

    coder = TriangleCoder(words)

    def plain(x):
        z = np.sqrt(np.maximum((x**2).sum(axis=1)[:, None] - 2 * x @ words.T + (words**2).sum(axis=1), 0))
        f = np.maximum(z.mean(axis=1, keepdims=True) - z, 0).reshape(27, 27, -1)
        halves = slice(13), slice(13, None)
        return np.array([f[rows, columns].sum(axis=(0, 1)) for rows in halves for columns in halves])

    assert np.allclose(plain(descriptors[0]), coder(descriptors[0], cell, 4), atol=0.05)
    calls = {
        "snellen": lambda: [coder(x, cell, 4) for x in descriptors],
        "numpy": lambda: [plain(x) for x in descriptors],
        "the float32 product alone": lambda: [(x @ words.T).shape for x in descriptors],
    }
    show("triangle coding, 20 images × 729 patches × 1,600 words", race(calls, 7), 3)


def parzen_():
    from sklearn.metrics.pairwise import rbf_kernel

    labels = rng.integers(0, 10, 5000)
    points = (rng.normal(size=(10, 64))[labels] * 0.2 + rng.normal(size=(5000, 64))) / 2

    def theirs(x):
        kernels = rbf_kernel(x, gamma=0.5)
        np.fill_diagonal(kernels, 0)
        sums = kernels @ np.eye(10, dtype=x.dtype)[labels]
        return sums / sums.sum(axis=1, keepdims=True)

    assert np.allclose(theirs(points), parzen(points, labels).left_out, atol=1e-4)
    single = points.astype(np.float32)
    calls = {
        "snellen": lambda: parzen(points, labels),
        "scikit-learn": lambda: theirs(points),
        "scikit-learn in float32": lambda: theirs(single),
    }
    show("leave-one-out Parzen, 5,000 × 64", race(calls, 5), 3)


def gabor():
    from skimage import filters

    (image,) = as_floats([PHOTOGRAPHS.load("brick.png").pixels[:128, :128]])
    full, pooled = Gabor(pool=False), Gabor()
    bank = [(0.5 / 2**scale, turn * np.pi / 4) for scale in range(4) for turn in range(4)]

    def theirs():  # a σ of 0.4f in the spectrum is 1 / (0.8πf) in the image
        widths = [1 / (0.8 * np.pi * frequency) for frequency, _ in bank]
        return [
            filters.gabor(image, *filter_, sigma_x=s, sigma_y=s)
            for filter_, s in zip(bank, widths, strict=True)
        ]

    calls = {
        "snellen, every coefficient": lambda: full.encode([image]),
        "scikit-image": theirs,
        "snellen, energies": lambda: pooled.encode([image]),
    }
    show("Gabor bank, 4 scales × 4 directions, 128×128", race(calls, 3), 20)


def memory():
    images = as_floats(tiles(4000))
    words = BagOfWords(WhitenedPatches(), words=100, coding="triangle", grid=2)
    words.fit(images[:50])
    for name, algorithm in {"patch-words": words, "hog": Hog(), "sift": Sift()}.items():
        algorithm.encode(images[:2])
        for count in (400, 4000):
            tracemalloc.start()
            held = algorithm.encode(images[:count]).nbytes
            print(
                f"{name}, {count} images: {(tracemalloc.get_traced_memory()[1] - held) / 1e6:.2f} MB beyond the codes"
            )
            tracemalloc.stop()


JOBS = {job.__name__.rstrip("_"): job for job in (sift, hog, kmeans_, triangle, parzen_, gabor, memory)}

if __name__ == "__main__":
    for name in sys.argv[1:] or JOBS:
        JOBS[name]()
