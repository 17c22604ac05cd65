"""Showing each image of the user's posed pairs once, however many pairs and studies of a run use it."""

import itertools
import pickle
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from attrs import frozen

from snellen.contracts.studies import Context, Trial
from snellen.contracts.values import Features
from snellen.data.imaging.resizing import NATIVE, Sizing
from snellen.data.sets.posed_pairs import PosedPair, PosedSet, Shot
from snellen.stats.matching.repeats import distinct_descriptions
from snellen.study.steps import Done, Step

Seen = TypeVar("Seen")

_AT_ONCE = 8  # pairs in a step


@frozen
class Showing:
    """How the pairs are shown.

    Attributes:
        method: That which is given each image, or "" if there is none.
        points: How many of the strongest features are kept, or None for all.
        every_pair: Whatever the effort.
    """

    method: str
    sized: Sizing = NATIVE
    points: int | None = None
    every_pair: bool = False


@frozen
class ShowViews(Step[bool]):
    """Keeps the answer for each image under its key, and says whether it found points that lack descriptors."""

    showing: Showing
    shots: list[Shot]
    keys: list[str]

    shared = True

    def run(self, trial: Trial) -> bool:
        images, colour, bare = posed(trial.context), trial.context.subject.traits.colour, False
        assert images
        shown = (images.show(shot, colour=colour, sized=self.showing.sized) for shot in self.shots)
        for key, answer in zip(self.keys, trial.map(self.showing.method, shown), strict=True):
            if isinstance(answer, Features):
                bare |= len(answer) > 0 and answer.descriptors is None
                points = self.showing.points
                trial.keep(key, distinct_descriptions(answer.strongest(points) if points else answer))
            else:
                trial.keep(key, portable(answer))
        return bare


@frozen
class OnPairs(Step[Seen]):
    """A step that scores the pairs with these ``numbers``. ``keys`` has two for each, "" where nothing was kept."""

    showing: Showing
    numbers: list[int]
    keys: list[str]

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, self.keys)))

    def answers(self, trial: Trial) -> Iterator[tuple[PosedPair, Any, Any]]:
        """Each pair, with what the algorithm made of its two images, or None where that is not to be had."""
        images, kept = posed(trial.context), {key: trial.artefact(key) for key in self.needs}
        assert images
        for number, first, second in zip(self.numbers, self.keys[::2], self.keys[1::2], strict=True):
            yield images.posed[number], kept.get(first), kept.get(second)


def posed(context: Context) -> PosedSet | None:
    """The user's data, if it has posed pairs."""
    return context.data if isinstance(context.data, PosedSet) else None


def portable(answer: Any) -> Any:
    """``answer`` if it can be handed to another process, and otherwise None."""
    try:
        return pickle.loads(pickle.dumps(answer))
    except Exception:  # a plugin's own types fail in many ways
        return None


def sample(
    context: Context, images: PosedSet, every_pair: bool = False, most: int | None = None
) -> list[tuple[str, list[int]]]:
    """The numbers of the pairs to score, in seeded groups of one scene. Any first few groups are a fair sample."""
    by_scene: dict[str, list[int]] = {}
    for number, pair in sorted(
        enumerate(images.posed), key=lambda own: context.seed("posed", own[1].first.name, own[1].second.name)
    ):
        by_scene.setdefault(pair.scene, []).append(number)
    most = None if every_pair else most or context.by_effort(32, 400, None)
    size = max(1, min(_AT_ONCE, (most or len(images.posed)) // len(by_scene)))
    groups = [
        (start / len(numbers), scene, numbers[start : start + size])
        for scene, numbers in by_scene.items()
        for start in range(0, len(numbers), size)
    ]
    groups.sort(key=lambda group: (group[0], context.seed("order", group[1])))
    before = itertools.accumulate((len(group[2]) for group in groups), initial=0)
    return [group[1:] for group, count in zip(groups, before, strict=False) if not most or count < most]


def steps(
    context: Context,
    done: Done,
    showing: Showing,
    score: Callable[..., OnPairs[Any]],
    most: int | None = None,
) -> list[Step[Any]]:
    """The next round: the scoring of the pairs whose images have been shown, and then the showing of as many again.

    Args:
        score: A subclass of :class:`OnPairs`, or a function of its fields.
        most: How many pairs, in place of as many as the effort asks for.
    """
    images, tried = posed(context), [*(step for step, _ in done.of(ShowViews)), *done.failed(ShowViews)]
    assert images
    settled = {key for step in tried for key in step.keys}
    keys: dict[Shot, str] = {}
    scoring: list[Step[Any]] = []
    showings: list[Step[Any]] = []
    for scene, numbers in sample(context, images, showing.every_pair, most):
        shots = [
            shot for number in numbers for shot in (images.posed[number].first, images.posed[number].second)
        ]
        seed = context.seed("posed", scene, *numbers)
        if new := [shot for shot in dict.fromkeys(shots) if shot not in keys]:
            keys |= {
                shot: f"view {n} {context.subject.name} {showing}" for n, shot in enumerate(new, len(keys))
            }
            if showing.method and keys[new[0]] not in settled:
                if len(showings) >= max(2, len(tried)):
                    break
                showings.append(ShowViews(scene, seed, showing, new, [keys[shot] for shot in new]))
        if not showings:
            kept = [
                keys[shot] if keys[shot] in settled and keys[shot] in done.artefacts else "" for shot in shots
            ]
            scoring.append(score(scene, seed, showing, numbers, kept))
    return scoring + showings
