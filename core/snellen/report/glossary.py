"""Terms of art, which the page explains where they stand."""

import re
from collections.abc import Iterable

from markupsafe import Markup

from snellen.contracts.results import Metric

TERMS = {
    "95% interval": "The range in which the true figure very likely lies, given how much was tested.",
    "95% region": "The area around an answer that, by the algorithm's own error bars, holds the truth 95 times in 100.",
    "chance": "What it would score by luck alone, such as with its answers for an unrelated scene.",
    "physical limit": "The smallest error that the noise allows any algorithm, from the pixels that this one uses.",
    "the limit": "The best that any algorithm could do on these inputs, or that people do.",
    "Cramér–Rao bound": "The smallest error that the noise allows any unbiased method.",
    "RMS": "Root mean square: a typical size, in which large errors count for more.",
    "scene": "One independent test case. Crops or frames of one photograph count as one scene.",
    "tolerance": "How far a figure may be from the ideal for a claim still to hold.",
    "covariance": "Error bars in several dimensions at once.",
    "pull": "An error divided by its stated error bar. True error bars give pulls of about 1.",
    "bias": "The part of an error that is the same every time, and does not average away.",
    "outlier": "An input that is plain wrong, and not merely noisy.",
    "shot noise": "The noise of counting photons, which grows with brightness. Also called Poisson noise.",
    "Poisson noise": "The noise of counting photons, which grows with brightness.",
    "held-out": "Kept apart from the data that was fitted to, so that the test is fair.",
    "prior": "How common a class is before the image is seen.",
    "leak": "Something in training that gives away the test's answers, such as a copy of a test image.",
}


def explained(text: str, metrics: Iterable[Metric] = ()) -> Markup:
    """``text`` as HTML, in which the first use of each term, or of a metric's name, carries its meaning."""
    terms = {term.lower(): meaning for term, meaning in TERMS.items()}
    terms |= {metric.name.replace("_", " ").lower(): metric.meaning for metric in metrics if metric.name}
    names = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    pieces = re.split(rf"(?<![\w/.-])((?:{names})s?)(?![\w/-])", text, flags=re.IGNORECASE)
    for index in range(1, len(pieces), 2):
        word = pieces[index].lower()
        if meaning := terms.pop(word, None) or terms.pop(word.removesuffix("s"), None):
            pieces[index] = Markup('<dfn tabindex="0" data-meaning="{}">{}</dfn>').format(
                meaning, pieces[index]
            )
    return Markup().join(pieces)
