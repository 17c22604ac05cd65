"""Registry entries for each library's adapters. A ``target`` is relative to the kind's folder."""

from typing import Any

from snellen import Algorithm


def _entry(name: str, kind: str, target: str, summary: str, citation: str, **rest: Any) -> Algorithm:
    module = f"snellen_contrib.{kind}s.{target}"
    return Algorithm(name=name, kind=kind, target=module, summary=summary, citation=citation, **rest)


def opencv(name: str, kind: str, target: str, summary: str, citation: str = "", **rest: Any) -> Algorithm:
    needs = {"requires": ("cv2",), "install": "opencv-contrib-python-headless", "licence": "Apache-2.0"}
    return _entry(f"opencv-{name}", kind, target, summary, citation, **(needs | rest))


def scikit_image(
    name: str, kind: str, target: str, summary: str, citation: str = "", **rest: Any
) -> Algorithm:
    return _entry(f"skimage-{name}", kind, target, summary, citation, licence="BSD-3-Clause", **rest)
