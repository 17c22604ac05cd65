"""Ten mistakes from public bug reports on GitHub, each planted in one algorithm: how many are named?"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import numpy as np
from plantings import Wrong, around, findings_of_classes, findings_of_points, resized

MEAN, SPREAD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def second(change):
    return lambda match: lambda a, b: change(*match(a, b))


def filled(find):
    """It always returns 2,000 points, and makes up those that it lacks."""

    def wrong(image):
        (xy,) = find(image)
        spare = np.indices(image.shape[::-1]).T.reshape(-1, 2)[: max(0, 2000 - len(xy))]
        return [np.vstack([xy, spare])]

    return wrong


def in_training_mode(images):
    means = np.array([image.mean(axis=(0, 1)) for image in images])
    gain = np.array([0.16, 0.25, 0.1]) / (means.std(axis=0) + 1e-3)
    return [(image - means.mean(axis=0)) * gain + (0.63, 0.49, 0.22) for image in images]


# The report, the algorithm, and the code that would name the mistake, with the mistake itself.
REPORTS = {
    "yuefanhao/SuperPoint-SuperGlue-TensorRT#44, matches at the network's size": (
        "flow",
        ("wrong-scale", around(lambda image: resized(image, (320, 240)))),
    ),
    "YuliangXiu/PoseFlow#10, x written twice": ("sift", ("", second(lambda a, b: [a[:, [0, 0]], b]))),
    "kyamagu/mexopencv#454, indices off by one": (
        "sift",
        ("", second(lambda a, b: [a, np.roll(b, 1, axis=0)])),
    ),
    "kornia/kornia#4098, made-up points": ("harris", ("", filled)),
    "jaxony/ShuffleNet#7, no eval()": ("bayes", Wrong("batch-differs", batch=in_training_mode)),
    "osmr/imgclsmob#51, no mean and spread": ("forest", Wrong("wrong-range", lambda x: x * SPREAD + MEAN)),
    "MacwinWin/Deep-Model-Transfer#2, wants -1 to 1": (
        "neighbours",
        Wrong("wrong-range", lambda x: (x + 1) / 2),
    ),
    "magenta/magenta#925, divided by 255 twice": ("bayes", Wrong("wrong-range", lambda x: x / 255)),
    "tensorflow/datasets#812, transposed": ("digits", Wrong("image-transposed", lambda x: x.swapaxes(0, 1))),
    "sugyan/tensorflow-mnist#7, black on white": ("digits", Wrong("image-inverted", lambda x: 1 - x)),
}

if __name__ == "__main__":
    named = 0
    for report, (base, mistake) in REPORTS.items():
        of_classes = isinstance(mistake, Wrong)
        found = (findings_of_classes if of_classes else findings_of_points)(base, "", among={"": mistake})
        codes = [finding.code for finding in found]
        named += codes == [mistake.code if of_classes else mistake[0]]
        print(f"{report}: {', '.join(codes) or 'nothing'}", flush=True)
    print(f"{named} of {len(REPORTS)} named, with no other finding")
