"""Our detectors. Both sides get the same bytes."""

import cv2
import numpy as np

import snellen
from races import Race, row
from races.inputs import photograph
from snellen.data.synthetic.shape_scenes import draw_shapes, place_shapes


def points(found):
    return f"{len(found):,} points"


def opencv_corners(image, count, apart=0):
    """A call that gives Harris's corners, at the strictest threshold that still leaves ``count``."""

    def corners(pixels, quality):
        return cv2.goodFeaturesToTrack(pixels, count, quality, apart, useHarrisDetector=True).reshape(-1, 2)

    quality = next(q for q in 10.0 ** -np.arange(2, 9) if len(corners(image, q)) == count)
    return lambda pixels=image: corners(pixels, quality)


@row("harris", "1,000 corners in 640×480", "OpenCV `goodFeaturesToTrack`")
def harris(scale):
    image, ours = photograph(scale), snellen.load(f"harris,max_points={1000 * scale}")
    return Race(lambda: ours.detect(image), opencv_corners(image, 1000 * scale), points)


@row("corner-fit", "1,000 sub-pixel corners in 640×480", "the same, then `cornerSubPix`")
def corner_fit(scale):
    image, ours = photograph(scale), snellen.load(f"corner-fit,max_points={1000 * scale}")
    rough = opencv_corners(image, 1000 * scale, 3)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.001)
    return Race(
        lambda: ours.detect(image), lambda: cv2.cornerSubPix(image, rough(), (5, 5), (-1, -1), criteria)
    )


@row("hessian", "1,000 blobs in 640×480", "OpenCV SIFT's `detect`")
def hessian(scale):
    return blobs("hessian", scale)


@row("blob-fit", "1,000 sub-pixel blobs in 640×480", "OpenCV SIFT's `detect`")
def blob_fit(scale):
    return blobs("blob-fit", scale)


def blobs(name, scale):
    image, ours = photograph(scale), snellen.load(f"{name},max_points={1000 * scale}")
    sift = cv2.SIFT.create(1000 * scale, enable_precise_upscale=True)
    return Race(lambda: ours.detect(image), lambda: sift.detect(image), points)


@row("canny", "edge map of 640×480", "OpenCV `GaussianBlur`, `Canny`")
def edge_map(scale):
    image, ours = photograph(scale), snellen.load("canny")
    low, high = 8 * 255 * ours.low, 8 * 255 * ours.high
    return Race(
        lambda: ours.edge_map(image),
        lambda: cv2.Canny(cv2.GaussianBlur(image, (0, 0), ours.sigma), low, high, L2gradient=True),
        lambda edges: f"{np.count_nonzero(edges):,} pixels",
    )


@row("canny", "edge points with score and orientation, 640×480", "`opencv-canny`")
def edge_points(scale):
    image, ours, peer = photograph(scale), snellen.load("canny,errors=false"), snellen.load("opencv-canny")
    return Race(lambda: ours.detect(image), lambda: peer.detect(image))


@row("canny", "the same, with their errors")
def edge_errors(scale):
    image, ours = photograph(scale), snellen.load("canny")
    return Race(lambda: ours.detect(image))


@row("with-errors", "1,000 of `harris`'s corners in 640×480, with covariances")
def with_errors(scale):
    image, ours = photograph(scale), snellen.load(f"with-errors,detector=(harris,max_points={1000 * scale})")
    ours.detect(image)  # which learns the model
    return Race(lambda: ours.detect(image))


@row("random-points", "1,000 points")
def random_points(scale):
    image, ours = photograph(scale), snellen.load(f"random-points,count={1000 * scale}")
    return Race(lambda: ours.detect(image))


@row("shape-finder", "boxes of shapes in 320×240", "OpenCV `GaussianBlur`, `connectedComponentsWithStats`")
def shape_finder(scale):
    ours, rng = snellen.load("shape-finder"), np.random.default_rng(2027)
    scene = draw_shapes(*place_shapes(rng, 8), rng, 1, faintest=0.2).pixels
    image = rng.normal(np.pad(scene, ((0, 240 * (scale - 1)), (0, 0)), "symmetric"), 4 / 255).astype(
        np.float32
    )

    def peer():  # which takes the ground to be level
        light = cv2.GaussianBlur(image, (0, 0), 1) > np.percentile(image[::4, ::4], 30) + 0.1
        return cv2.connectedComponentsWithStats(light.view(np.uint8))[2][1:]

    return Race(lambda: ours.find(image).xyxy, peer, lambda boxes: f"{len(boxes)} boxes")
