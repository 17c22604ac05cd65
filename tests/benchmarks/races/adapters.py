"""The adapters, each beside the bare call of its library. A ratio of 1 means that adapting costs nothing."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from skimage import feature, measure, registration, transform
from sklearn.linear_model import LogisticRegression

import snellen
from races import Race, classifiers, estimators, matchers, row
from races.inputs import photograph, tiles
from snellen.data import Optics, TargetView, add_noise, draw_lens, flat_target, marker_dictionary, problems

BARE = "the bare call"


def detector(name, width, bare):
    @row(name, f"{width}×{width * 3 // 4}", BARE)
    def race(scale):
        ours = snellen.load(name)
        image = snellen.Image(photograph(scale, width)).convert(ours.traits)
        return Race(lambda: ours.detect(image), lambda: bare(image))


def corners(image, apart=1, harris=True):
    return cv2.goodFeaturesToTrack(image, 1000, 0.01, apart, useHarrisDetector=harris)


def peaks(response):
    return feature.corner_peaks(response, 3, threshold_abs=0, threshold_rel=0.01, num_peaks=1000)


def foerstner(image):
    size, roundness = feature.corner_foerstner(image)
    return peaks(size * (roundness > 0.3))


detector("opencv-harris", 640, corners)
detector("opencv-shi-tomasi", 640, lambda image: corners(image, harris=False))
detector("opencv-subpix", 640, lambda i: cv2.cornerSubPix(i, corners(i, 3), (5, 5), (-1, -1), (3, 30, 0.001)))
detector("opencv-canny", 640, lambda i: cv2.Canny(cv2.GaussianBlur(i, (0, 0), 2), 8, 20, L2gradient=True))
detector("opencv-fast", 640, cv2.FastFeatureDetector.create(10).detect)
detector("opencv-orb", 640, cv2.ORB.create().detect)
detector("opencv-sift", 320, cv2.SIFT.create().detect)
detector("opencv-mser", 320, cv2.MSER.create().detectRegions)
detector("opencv-akaze", 320, getattr(cv2, "xfeatures2d", cv2).AKAZE_create().detect)
detector("skimage-harris", 320, lambda image: peaks(feature.corner_harris(image)))
detector("skimage-shi-tomasi", 320, lambda image: peaks(feature.corner_shi_tomasi(image)))
detector("skimage-foerstner", 320, foerstner)
detector("skimage-fast", 320, lambda image: peaks(feature.corner_fast(image, 9)))
detector(
    "skimage-subpix", 320, lambda image: feature.corner_subpix(image, peaks(feature.corner_harris(image)))
)
detector("skimage-canny", 320, lambda image: feature.canny(image, 1, 0.1, 0.2))
detector("skimage-log", 160, lambda i: [feature.blob_log(view, 2, 10, threshold=0.05) for view in (i, 1 - i)])
detector(
    "skimage-dog", 160, lambda i: [feature.blob_dog(view, 1.6, 10, threshold=0.05) for view in (i, 1 - i)]
)
detector("skimage-doh", 160, lambda image: feature.blob_doh(image.astype(float), 3, 10, 8, threshold=0.0005))


def finder(name, bare):
    @row(name, "its target, in 640×480", BARE)
    def race(scale):
        ours, rng, size = (
            snellen.load(name),
            np.random.default_rng(0),
            (round(640 * scale**0.5), round(480 * scale**0.5)),
        )
        view = TargetView.draw(
            flat_target(ours.traits.target), draw_lens(rng, size), rng, 0.3, scale**0.5, size
        )
        image = add_noise(view.render(Optics(), rng), 2, rng).pixels
        return Race(lambda: ours.detect(image), lambda: bare(image))


def chessboard(image):
    return cv2.cornerSubPix(
        image, cv2.findChessboardCorners(image, (9, 6))[1], (5, 5), (-1, -1), (3, 30, 0.001)
    )


MARKERS, REFINED = marker_dictionary("4X4_50", 17), cv2.aruco.DetectorParameters()
REFINED.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
finder("opencv-chessboard", chessboard)
finder("opencv-chessboard-sb", lambda image: cv2.findChessboardCornersSB(image, (9, 6)))
finder("opencv-circles", lambda image: cv2.findCirclesGrid(image, (7, 6)))
finder("opencv-aruco", cv2.aruco.ArucoDetector(MARKERS, REFINED).detectMarkers)
finder(
    "opencv-charuco", cv2.aruco.CharucoDetector(cv2.aruco.CharucoBoard((7, 5), 1, 0.75, MARKERS)).detectBoard
)

for _name, _engine, _norm in (
    ("sift", cv2.SIFT.create(), cv2.NORM_L2),
    ("orb", cv2.ORB.create(), cv2.NORM_HAMMING),
):

    @row(f"opencv-{_name}-matcher", "two 320×240 views", f"{BARE}, with `BFMatcher`")
    def matcher(scale, name=_name, engine=_engine, norm=_norm):
        views, ours = matchers.views(scale), snellen.load(f"opencv-{name}-matcher")
        return Race(
            lambda: ours.match(*views),
            lambda: matchers.opencv_pairs(*(engine.detectAndCompute(view, None) for view in views), norm),
            matchers.count,
        )


def skimage_ransac(rows, sigma):
    options = {"max_trials": 100, "stop_probability": 0.995, "rng": 0}
    model = measure.ransac(
        estimators.halves(rows), transform.ProjectiveTransform, 4, 4.865 * sigma, **options
    )[0]
    return problems.Homography().value(model.params)


for _name, _bare in (
    ("opencv-ransac", estimators.find_homography(cv2.RANSAC)),
    ("opencv-magsac", estimators.find_homography(cv2.USAC_MAGSAC)),
    ("skimage-ransac", skimage_ransac),
):
    estimators.against(
        _name, estimators.sized(problems.Homography), "100 pairs, 30% wrong", BARE, _bare, 0.3, 10
    )

estimators.against_poselib("poselib", BARE)


def shift(name, bare, dtype=float):
    @row(name, "two 160×120 views", BARE)
    def race(scale):
        ours, (a, b) = snellen.load(name), (photograph(scale, 160, by).astype(dtype) for by in (0, 3))
        rows = np.stack([*np.indices(a.shape)[::-1], a, b], axis=-1).reshape(-1, 4)
        window = np.outer(*map(np.hanning, a.shape))
        return Race(lambda: ours.estimate(rows), lambda: bare(a, b, window))


shift(
    "opencv-match-template", lambda a, b, _: cv2.matchTemplate(b, a[6:-6, 6:-6], cv2.TM_CCOEFF_NORMED), "f4"
)
# OpenCV multiplies its inputs by the window in place.
shift("opencv-phase-correlate", lambda a, b, window: cv2.phaseCorrelate(a.copy(), b.copy(), window))
shift("skimage-match-template", lambda a, b, _: feature.match_template(b, a[6:-6, 6:-6]))
shift(
    "skimage-phase-correlation",
    lambda a, b, window: registration.phase_cross_correlation(b * window, a * window, upsample_factor=100),
)

classifiers.against("sklearn", 300, BARE, LogisticRegression(), "logistic regression")

for _name, _header in ("command", "x,y"), ("command-matcher", "x_a,y_a,x_b,y_b"):

    @row(_name, "a Python program that prints 1,000 rows, 640×480", "Pillow, `subprocess`, `loadtxt`")
    def command(scale, name=_name, header=_header):
        images, line = (
            matchers.views(scale, 640)[: header.count("x")],
            ",".join(["12.25"] * len(header.split(","))),
        )
        words = [sys.executable, "-S", "-c", f'print("{header}", *["{line}"] * {1000 * scale}, sep=chr(10))']
        ours = snellen.load(f"{name},run={words!r}")

        def bare():
            with tempfile.TemporaryDirectory() as folder:
                paths = [Path(folder, f"{number}.png") for number in range(len(images))]
                for image, path in zip(images, paths, strict=True):
                    PIL.Image.fromarray(image).save(path, compress_level=0)
                return np.loadtxt(
                    io.BytesIO(subprocess.check_output([*words, *paths])), delimiter=",", skiprows=1
                )

        return Race(lambda: (ours.detect if name == "command" else ours.match)(*images), bare)


for _names, _model in ("dinov2 hugging-face", "facebook/dinov2-small"), ("resnet", "microsoft/resnet-50"):

    @row(_names, "1 image, at 224×224", BARE, optional=True)
    def pretrained(scale, names=_names, model=_model):
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        ours, images = snellen.load(names.split()[0]), tiles(10, side=128)[0][:scale]
        processor = transformers.AutoImageProcessor.from_pretrained(model)
        network = transformers.AutoModel.from_pretrained(model).eval()

        @torch.inference_mode()
        def bare():
            return network(**processor(images, return_tensors="pt")).pooler_output

        return Race(lambda: ours.encode(images), bare)


@row("image-classifier", "ResNet-50 on 1 image, at 224×224", BARE, optional=True)
def image_classifier(scale):
    import torch
    import transformers

    ours, images = snellen.load("image-classifier"), tiles(10, side=128)[0][:scale]
    given = [snellen.Image(image).convert(ours.traits) for image in images]
    processor = transformers.AutoImageProcessor.from_pretrained("microsoft/resnet-50")
    network = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()

    @torch.inference_mode()
    def bare():
        return network(**processor(images, return_tensors="pt")).logits.softmax(1)

    return Race(lambda: ours.predict_proba(given), bare)


@row("aliked", "160×120, with untrained weights", BARE, optional=True)
def aliked(scale):
    import torch
    from kornia.feature import ALIKED

    torch.manual_seed(0)
    network = ALIKED("aliked-n16", 2048, 0.2, 2).eval()
    with tempfile.TemporaryDirectory() as folder:
        torch.save(network.state_dict(), file := Path(folder, "weights.pth"))
        ours = snellen.load(f"aliked,weights={file}")
    image = np.dstack([photograph(scale, 160) / np.float32(255)] * 3)
    batch = torch.from_numpy(image).permute(2, 0, 1)[None]
    return Race(lambda: ours.detect(image), torch.inference_mode()(lambda: network(batch)))


@row("object-detector", "DETR on 1 image, at 224×224", BARE, optional=True)
def object_detector(scale):
    import torch

    ours, images = snellen.load("object-detector,size=224"), tiles(10, side=128)[0][:scale]
    size = {"shortest_edge": 224, "longest_edge": 224}

    @torch.inference_mode()
    def bare(image):  # with the adapter's network, as the checkpoint does not load as it is without timm
        output = ours._network(**ours._processor(image, return_tensors="pt", size=size))
        return ours._processor.post_process_object_detection(output, 0, [image.shape[:2]])

    return Race(lambda: list(map(ours.find, images)), lambda: list(map(bare, images)))


for _name, _count in ("convnet", 100), ("fine-tuned", 4):

    @row(_name, f"1 epoch on {_count} × 32×32", optional=True)
    def network(scale, name=_name, count=_count):
        ours, (images, labels) = snellen.load(f"{name},epochs=1"), tiles(count * scale)
        return Race(lambda: ours.fit(images, labels))
