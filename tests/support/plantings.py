"""Unlike sound algorithms, and mistakes that can be planted in any of them."""

import pkgutil

import attrs
import cv2
import numpy as np
from harness import run_study
from scipy import ndimage, special
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import snellen
from snellen import testing
from snellen.data.sets.labelled import Arrays, LabelledImages
from snellen_plugins.detectors.canny import Canny
from snellen_plugins.detectors.harris import Harris

# Each detector takes a grey image from 0 to 1 and gives [xy]; each matcher takes two and gives [xy_a, xy_b].


def _bytes(image):
    return np.rint(np.clip(image, 0, 1) * 255).astype(np.uint8)


def harris(image):
    return [Harris().detect(image).strongest().xy]


def canny(image):
    return [Canny(errors=False).detect(image).strongest().xy]


def blobs(image):
    """Peaks of a difference of Gaussians, each at the top of a parabola."""
    response = np.abs(ndimage.gaussian_filter(image, 2.5) - ndimage.gaussian_filter(image, 4))
    y, x = np.nonzero(((response == ndimage.maximum_filter(response, 7)) & (response > 0.02))[1:-1, 1:-1])
    at, sides = (
        response[y + 1, x + 1],
        [(response[y + 1, x], response[y + 1, x + 2]), (response[y, x + 1], response[y + 2, x + 1])],
    )
    steps = [(low - high) / (2 * (low + high - 2 * at) - 1e-12) for low, high in sides]
    return [np.column_stack([x + 1 + steps[0], y + 1 + steps[1]])]


def _described(create, norm):
    def match(a, b):
        (p, d), (q, e) = (create().detectAndCompute(_bytes(image), None) for image in (a, b))
        twos = cv2.BFMatcher(norm).knnMatch(d, e, k=2) if min(len(p), len(q)) > 1 else []
        kept = [best for best, second in twos if best.distance < 0.75 * second.distance]
        return [
            np.reshape(xy, (-1, 2))
            for xy in ([p[m.queryIdx].pt for m in kept], [q[m.trainIdx].pt for m in kept])
        ]

    return match


sift = _described(lambda: cv2.SIFT_create(300), cv2.NORM_L2)
orb = _described(lambda: cv2.ORB_create(500, nlevels=2), cv2.NORM_HAMMING)


def flow(a, b):
    """Lucas and Kanade's, kept where it leads back to its start."""
    a, b = _bytes(a), _bytes(b)
    if (start := cv2.goodFeaturesToTrack(a, 150, 0.05, 7)) is None:
        return [np.zeros((0, 2))] * 2
    end = cv2.calcOpticalFlowPyrLK(a, b, start, None, winSize=(15, 15))[0]
    back = cv2.calcOpticalFlowPyrLK(b, a, end, None, winSize=(15, 15))[0]
    kept = np.abs(back - start).max(axis=2) < 0.3
    return [start[kept].astype(float), end[kept].astype(float)]


FINDERS = {"harris": harris, "blobs": blobs, "canny": canny}
MATCHERS = {"sift": sift, "orb": orb, "flow": flow}


def size_of(image):
    return np.array(image.shape[1::-1])


def around(before=lambda image: image, after=lambda xy, size: xy):
    """A mistake that changes each image on the way in, and each position on the way out."""
    return lambda find: lambda *images: [after(xy, size_of(images[0])) for xy in find(*map(before, images))]


def resized(image, size):
    return cv2.resize(image, tuple(map(int, size)), interpolation=cv2.INTER_AREA)


def squared(image):
    total = max(image.shape) - np.array(image.shape)
    return np.pad(image, [(own // 2, own - own // 2) for own in total], constant_values=114 / 255)


def in_cells(image):
    image.reshape(len(image) // 8, 8, image.shape[1] // 8, 8, -1)
    return image


def _exchange(match):
    return lambda a, b: match(a, b)[::-1]


def _unmatched_kept(match):
    """As many points again have no partner, and so get the last one."""

    def wrong(a, b):
        p, q = match(a, b)
        return [np.vstack([p, p[::-1] * 0.9]), np.vstack([q, q[[-1] * len(q)]])]

    return wrong


def _shaken(find):
    return lambda *images: [xy + np.random.normal(0, 0.02, xy.shape) for xy in find(*images)]  # noqa: NPY002


# Each mistake, with the code that names it.
OF_POINTS = {
    "takes 0-255": ("wrong-range", around(lambda image: image.astype(np.uint8) / np.float32(255))),
    "takes colour": ("needs-colour", around(lambda image: image.mean(axis=2))),
    "cells of 8": ("size-multiple", around(in_cells)),
    "swapped": ("axes-swapped", around(after=lambda xy, size: xy[:, ::-1])),
    "from one": ("constant-offset", around(after=lambda xy, size: xy + 1)),
    "shrunk": ("wrong-scale", around(lambda image: resized(image, size_of(image) * 3 // 4))),
    "one factor": (
        "wrong-scale",
        around(lambda image: resized(image, (320, 256)), lambda xy, size: (xy + 0.5) * size[0] / 320 - 0.5),
    ),
    "squared": ("padding-not-removed", around(squared)),
    "0 to 1": ("normalised-coordinates", around(after=lambda xy, size: (xy + 0.5) / size)),
    "-1 to 1": ("normalised-coordinates", around(after=lambda xy, size: 2 * xy / (size - 1) - 1)),
    "y up": ("y-flipped", around(after=lambda xy, size: xy * (1, -1) + (0, size[1] - 1))),
    "unseeded": ("seed-ignored", _shaken),
    "blind": ("found-nothing", around(after=lambda xy, size: xy[:0])),
}
OF_MATCHES = {
    "exchanged": ("images-exchanged", _exchange),
    "index -1": ("shared-partner", _unmatched_kept),
    "second offset": ("constant-offset", lambda match: lambda a, b: [(own := match(a, b))[0], own[1] + 0.5]),
}
MISTAKES = OF_POINTS | OF_MATCHES


def findings_of_points(base, *mistakes, seed=0, among=MISTAKES):
    """The findings for a finder or a matcher with these mistakes, of which the first is innermost."""
    find = (FINDERS | MATCHERS)[base]
    for name in mistakes:
        find = among[name][1](find)

    class Planted:
        traits = snellen.Traits(finds={"blobs": "blobs", "canny": "edges"}.get(base, "corners"))

    class Seeded(Planted):
        def __init__(self, seed=0):
            self.seed = seed

    if base in MATCHERS:
        Planted.match = lambda self, a, b: snellen.Matches(*find(a, b))
    else:
        Planted.detect = lambda self, image: snellen.Features(*find(image))
    return testing.diagnose(Seeded if "unseeded" in mistakes else Planted, seed=seed)


# Twelve classes of 16×16 patches, told apart by colour. No class is another with its channels reversed.
COLOURS = np.array([(r, g, b) for r in (110, 160, 210) for g in (60, 190) for b in (30, 80)]) / 255


def patches(count, seed):
    rng, labels = np.random.default_rng(seed), np.arange(count) % len(COLOURS)
    noise = rng.normal(0, 0.04, (count, 1, 1, 3)) + rng.normal(0, 0.05, (count, 16, 16, 3))
    return _bytes(COLOURS[labels, None, None] + noise), labels


def _trained(path, **parameters):
    """A function from colour images to probabilities."""

    def train():
        pixels, labels = patches(600, 1)
        model = pkgutil.resolve_name(path)(**parameters).fit(pixels.mean(axis=(1, 2)) / 255, labels)
        return lambda images: model.predict_proba([image.mean(axis=(0, 1)) for image in images])

    return train


MODELS = {
    "bayes": _trained("sklearn.naive_bayes:GaussianNB"),
    "neighbours": _trained("sklearn.neighbors:KNeighborsClassifier"),
    "forest": _trained("sklearn.ensemble:RandomForestClassifier", n_estimators=10, random_state=0),
}


def digits(count, seed):
    """scikit-learn's, of which the seed 0 gives the last and any other the first."""
    pixels, labels = (own[:: 1 if seed else -1][:count] for own in load_digits(return_X_y=True))
    return _bytes(pixels.reshape(-1, 8, 8, 1) * np.ones(3) / 16), labels


def reader():
    pixels, labels = digits(1000, 1)
    model = KNeighborsClassifier(3).fit(pixels.reshape(len(pixels), -1) / 255, labels)
    return lambda images: model.predict_proba(
        [resized(np.float32(image), (8, 8)).ravel() for image in images]
    )


@attrs.frozen
class Wrong:
    """What a classifier does to each image or batch, to its probabilities and to make labels; and what it declares."""

    code: str
    image: object = lambda image: image
    stated: object = lambda p: p
    labels: object = lambda p: p.argmax(axis=1)
    colour: bool = True
    batch: object = list


_AS_TEXT = np.argsort(np.arange(12).astype(str))
OF_CLASSES = {
    "takes BGR": Wrong("channels-reversed", lambda image: image[..., ::-1]),
    "takes 0-255": Wrong("wrong-range", lambda image: image / 255),
    "given grey": Wrong("needs-colour", lambda image: np.atleast_3d(image) * np.ones(3), colour=False),
    "in the order of text": Wrong("classes-may-differ", stated=lambda p: p[:, _AS_TEXT]),
    "shuffled": Wrong("classes-may-differ", stated=lambda p: p[:, np.random.default_rng(0).permutation(12)]),
    "from one": Wrong("classes-may-differ", labels=lambda p: p.argmax(axis=1) + 1),
    "probabilities": Wrong("scores-as-labels", labels=lambda p: p),
    "logits": Wrong("scores-as-labels", labels=lambda p: np.log(p + 1e-9)),
    "softmax twice": Wrong("softmax-twice", stated=lambda p: special.softmax(p, axis=1)),
}


def findings_of_classes(base, *mistakes, among=OF_CLASSES):
    """The findings of the studies accuracy and diagnosis, for a trained model with these mistakes."""
    wrongs, model = [among[name] for name in mistakes], (MODELS | {"digits": reader})[base]()

    class Planted:
        traits = snellen.Traits(takes_images=True, colour=all(wrong.colour for wrong in wrongs))

        def predict_proba(self, images):
            for wrong in wrongs:
                images = wrong.batch(list(map(wrong.image, images)))
            stated = model(images)
            for wrong in wrongs:
                stated = wrong.stated(stated)
            return stated

        def predict(self, images):
            return (wrongs or [Wrong("")])[-1].labels(self.predict_proba(images))

    pixels, labels = (digits if base == "digits" else patches)(120, 0)
    data = LabelledImages.of(Arrays(pixels), list(map(str, range(120))), list(map(str, labels)))
    failing = any(
        wrong.code == "scores-as-labels" for wrong in wrongs
    )  # so the accuracy study has no answers
    studies = ["diagnosis"] if failing else ["accuracy", "diagnosis"]
    return [found for study in studies for found in run_study(Planted, study, data=data).findings]
