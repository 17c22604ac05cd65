"""A matcher, or a detector with descriptors, as one way from images to matches."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from attrs import define, frozen

from snellen import Context, Features, Image, Matches, Skip, Trial, study
from snellen.kinds.matcher import presets
from snellen.stats.descriptor_matches import mutual_matches, passes_ratio
from snellen.stats.matching.repeats import distinct_descriptions, distinct_matches
from snellen.study.posed_views import portable
from snellen.study.real_sequences import ShowSequence, recalled

_PROBE = "descriptor-probe"
_NAMED_CAP = re.compile(
    r"\b(?:(?:max|n|num|max_num)_?(?:points|keypoints|features|corners|matches)|top_?k)(?:': |=)(\d+)\b",
    re.IGNORECASE,
)
_OVERSHOOT = 1.005  # a cap is passed by a few points where their scores tie


def by_descriptors(context: Context) -> bool:
    """Whether it only finds points, so that it is we who pair them."""
    return "detect" in context.subject.methods


def extracts(context: Context) -> bool:
    """Whether it is a matcher that can take each image on its own."""
    return {"extract", "match_features"} <= context.subject.methods


def shown_once(context: Context) -> bool:
    """Whether a detector's points in the real pairs are those that its own studies find too."""
    return context.settings.real_only and by_descriptors(context) and not presets.chosen(context, posed=False)


def sparing(context: Context) -> bool:
    """Whether it is a detector in a quick run, whose own studies leave few calls for matching."""
    return by_descriptors(context) and context.settings.effort == "quick"


def shares_pairs(context: Context) -> bool:
    """Whether, to spare calls, it takes its points in the user's sequences from its own studies."""
    images = study.given_images(context)
    return sparing(context) and bool(images and images.pairs) and not presets.chosen(context, posed=False)


def quick_scenes(context: Context) -> int:
    """How many scenes of one sort are drawn for poses or for covariances, in a quick run."""
    return 3 if sparing(context) else 4


@frozen
class Probe(study.Step[bool]):
    """Does it return descriptors? It is shown photographs until it finds something in one."""

    shared = True

    def run(self, trial: Trial) -> bool:
        side = max(256, trial.context.subject.traits.smallest_image)
        for view in study.images(trial.context).views(4, 4, self.seed, (side, side)):
            if len(found := trial.detect(study.load(trial.context, view))):
                return found.descriptors is not None
        return False


def require_points(context: Context) -> None:
    """Skip a detector of edges, and refuse a ratio that cannot pair descriptors."""
    if by_descriptors(context):
        if context.subject.traits.finds == "edges":
            raise Skip("It finds edges, which are not matched by descriptors.")
        if context.subject.traits.target:
            raise Skip("It finds a whole target, whose points are not matched by descriptors.")
        presets.match_ratio(context)


def no_descriptors(context: Context) -> Skip:
    other = " To give it some, name it in descriptor-matcher,detector=(...)."
    return Skip("It returns no descriptors." + (study.switch_for(context, "desc") or other))


def probe_first(context: Context, done: study.Done) -> list[Probe]:
    """The step that must come first, to learn whether a detector returns descriptors; none once that is known."""
    if context.subject.traits.stored:
        raise Skip("Stored matches are scored only by the study pose, on --data with posed pairs.")
    if not by_descriptors(context):
        return []
    require_points(context)
    study.images(context)  # which declines data of another type
    if shown_once(context):  # the pairs' own images tell
        if (fields := done.seen(ShowSequence)) and not any("descriptors" in own for own in fields):
            raise no_descriptors(context)
        return []
    if done.failed(Probe) or not all(done.seen(Probe)):
        raise no_descriptors(context)
    return [] if done.seen(Probe) else [Probe("", context.seed(_PROBE))]


@define
class Matcher:
    """It gives each match once.

    Attributes:
        answers: The artefact that holds a detector's points in the images, if one does.
        first: What was extracted from the latest first image.
        largest: The length of the longest result that the algorithm returned.
    """

    trial: Trial
    answers: str = ""
    first: Any = None
    largest: int = 0

    def each(
        self, a: Image, others: Iterable[Image], *, itself_first: bool = False, extracted: Any = None
    ) -> Iterator[Matches]:
        """The matches of ``a`` with each of the others. ``extracted`` is its :attr:`first` of an earlier step."""
        context = self.trial.context
        if not (by_descriptors(context) or extracts(context)):
            seconds = itertools.chain([a] if itself_first else [], others)
            yield from map(
                distinct_matches, self._measured(self.trial.map("match", itertools.repeat(a), seconds))
            )
            return
        rest = self._extract(itertools.chain([a] if extracted is None else [], others))
        first = self.first = next(rest) if extracted is None else extracted
        for second in itertools.chain([first] if itself_first else [], rest):
            if by_descriptors(context):
                found = mutual_matches(first, second)
                yield distinct_matches(found.take(passes_ratio(found, presets.match_ratio(context))))
            elif first is None or second is None:  # the extraction failed, which is on record
                yield Matches([], [])
            else:
                yield from map(
                    distinct_matches, self._measured(self.trial.map("match_features", [first], [second]))
                )

    def portable_first(self) -> Any:
        """:attr:`first`, if it can be handed to another process. Otherwise a later step extracts it again."""
        return portable(self.first)

    def _extract(self, images: Iterable[Image]) -> Iterator[Any]:
        if by_descriptors(self.trial.context):
            found = map(self._capped, recalled(self.trial, self.answers, images))
            return map(distinct_descriptions, self._measured(found))
        return map(self._capped, self.trial.map("extract", images))

    def _capped(self, found: Any) -> Any:
        preset = presets.chosen(self.trial.context, posed=False)
        return found.strongest(preset.points) if preset and isinstance(found, Features) else found

    def _measured(self, results: Iterable[Any]) -> Iterator[Any]:
        for found in results:
            self.largest = max(self.largest, len(found))
            yield found


def cap(sizes: Iterable[tuple[str, int]], parameters: Mapping[str, Any]) -> float:
    """The most that the algorithm ever returns, from its outputs' scenes and sizes; infinite if it shows no cap.

    The largest of all is a cap if a second scene reaches it too, or one of its parameters equals it. So is a
    parameter that is named as a cap, here or in an algorithm inside it, and that no output passes.
    """
    most, *rest = sorted(dict(sorted(sizes)).values(), reverse=True)
    named = [value for value in parameters.values() if type(value) is int]
    if any(0 < size <= most <= _OVERSHOOT * size for size in rest + named):
        return most
    declared = [int(number) for number in _NAMED_CAP.findall(str(dict(parameters)))]
    return max((size for size in declared if size >= most > 0), default=math.inf)


def notes(context: Context) -> list[str]:
    if by_descriptors(context):
        ratio = presets.match_ratio(context)
        test = f"that pass a ratio test of {ratio:g}" if ratio < 1 else "with no ratio test"
        return [
            f"Its descriptors were paired as mutual nearest neighbours {test}. "
            "Descriptors of type uint8 are compared as packed bits, and others by their Euclidean distance."
        ]
    if context.subject.traits.rectified:
        return ["It takes only rectified pairs, so pairs that are turned, zoomed or tilted were left out."]
    return []
