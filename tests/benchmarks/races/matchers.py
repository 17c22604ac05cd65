"""Our matchers, on two views that lie 7 pixels apart."""

import cv2

import snellen
from races import Race, row
from races.detectors import opencv_corners
from races.inputs import photograph

SHIFT = 7


def views(scale, width=320):
    return photograph(scale, width), photograph(scale, width, SHIFT)


def opencv_pairs(described_a, described_b, norm=cv2.NORM_L2):
    """The (N, 4) positions of the mutual nearest neighbours that pass the ratio test."""
    (points_a, a), (points_b, b), matcher = described_a, described_b, cv2.BFMatcher(norm)
    back = [match.trainIdx for match in matcher.match(b, a)]
    return [
        (*points_a[best.queryIdx].pt, *points_b[best.trainIdx].pt)
        for best, second in matcher.knnMatch(a, b, 2)
        if best.distance < 0.8 * second.distance and back[best.trainIdx] == best.queryIdx
    ]


def count(found):
    return f"{len(found):,} matches"


@row("corner-matcher", "two 320×240 views", "OpenCV SIFT, `BFMatcher`")
def corner_matcher(scale):
    (a, b), ours, sift = views(scale), snellen.load("corner-matcher"), cv2.SIFT.create()
    return Race(
        lambda: ours.match(a, b),
        lambda: opencv_pairs(sift.detectAndCompute(a, None), sift.detectAndCompute(b, None)),
        count,
    )


@row("descriptor-matcher", "400 corners in each 320×240 view", "OpenCV Harris, upright SIFT, `BFMatcher`")
def descriptor_matcher(scale):
    (a, b), most, sift = views(scale), 400 * scale, cv2.SIFT.create()
    ours = snellen.load(
        f"descriptor-matcher,detector=(harris,max_points={most}),descriptor=(sift,upright=true)"
    )
    corners = opencv_corners(a, most)

    def described(image):  # OpenCV's cell is 1.5 times a keypoint's size, so these cover the same 16 pixels
        return sift.compute(image, [cv2.KeyPoint(x, y, 8 / 3, 0) for x, y in corners(image).tolist()])

    return Race(lambda: ours.match(a, b), lambda: opencv_pairs(described(a), described(b)), count)
