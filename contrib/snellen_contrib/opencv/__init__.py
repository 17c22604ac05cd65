"""OpenCV's algorithms, with its own defaults and conventions left as they are."""

from snellen import Algorithm


def _adapter(name: str, kind: str, target: str, summary: str, citation: str = "") -> Algorithm:
    return Algorithm(
        name=f"opencv-{name}",
        kind=kind,
        target=f"snellen_contrib.opencv.{target}",
        summary=summary,
        citation=citation,
        requires=("cv2",),
        install="opencv-contrib-python-headless",
        licence="Apache-2.0",
    )


ALGORITHMS = [
    _adapter("harris", "detector", "harris:Harris", "OpenCV's Harris corners, at whole pixels."),
    _adapter("sift", "detector", "sift:Sift", "OpenCV's SIFT blobs.", "Lowe, IJCV 2004"),
]
