"""Representations of shape, texture and appearance."""

from typing import Any

from snellen import Algorithm

_COATES = "Coates, Lee & Ng, AISTATS 2011"


def _entry(name: str, target: str, summary: str, citation: str = "", **parameters: Any) -> Algorithm:
    return Algorithm(
        name=name,
        kind="representation",
        target=f"{__name__}.{target}",
        summary=summary,
        citation=citation,
        parameters=parameters,
    )


ALGORITHMS = [
    _entry("pixels", "pixels:Pixels", "The pixels themselves: the floor for every other representation."),
    _entry("pca", "bottlenecks:Pca", "The principal components of the pixels."),
    _entry(
        "autoencoder", "bottlenecks:Autoencoder", "The bottleneck of a network trained to repeat its input."
    ),
    _entry("hog", "hog:Hog", "Histograms of oriented gradients.", "Dalal & Triggs, CVPR 2005"),
    _entry("sift", "sift:Sift", "SIFT descriptors, at keypoints or on a dense grid.", "Lowe, IJCV 2004"),
    _entry("patches", "patches:WhitenedPatches", "Contrast-normalised, whitened patches.", _COATES),
    _entry(
        "bow",
        "bag_of_words:BagOfWords",
        "A bag of visual words over any local descriptor, with an optional spatial pyramid.",
        "Csurka et al., ECCV Workshop 2004; Lazebnik, Schmid & Ponce, CVPR 2006",
    ),
    _entry(
        "patch-words",
        "bag_of_words:BagOfWords",
        "A bag of words over whitened patches, with triangle coding, in quadrants.",
        _COATES,
        descriptor="patches",
        coding="triangle",
        grid=2,
    ),
    _entry(
        "vlad",
        "bag_of_words:Vlad",
        "Each visual word's summed residuals.",
        "Jégou, Douze, Schmid & Pérez, CVPR 2010",
    ),
]
