"""Each diagnosis with its code, its evidence and its remedy, from a handful of calls."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from snellen import Finding
from snellen.study.diagnosis import faults
from snellen.study.diagnosis.broken import Broken
from snellen.study.diagnosis.equality import difference
from snellen.study.diagnosis.exerciser import Exerciser

COPY_FIRST = "Work on a copy: write a = a - m and not a -= m, or start with a = a.copy()."
TAKE_A_SEED = (
    "Give it a parameter named seed, which Snellen sets, and draw from np.random.default_rng(seed) alone."
)
USE_THE_SEED = (
    "Draw from rng = np.random.default_rng(self.seed) alone, and hand the seed to any library that draws."
)
KEEP_NOTHING = "Keep nothing from one call for the next, on the instance, the class or the module."
BATCH_ALIKE = (
    "Return a list with one result for each input, in order, and let no input affect another's: put a network "
    "in eval() mode, and take any maximum or threshold for each image."
)
_IN_BRIEF = {
    "batch-differs": "Its answers change in a batch. Let no input affect another.",
    "mutates-input": "It overwrites its input. Work on a copy.",
    "nondeterministic": "One input gives two answers. Take a seed, and keep no state.",
    "seed-ignored": "It takes a seed, and draws from elsewhere. Use the seed.",
}


def diagnose(exerciser: Exerciser, in_datasheet: bool = False) -> tuple[list[Finding], Broken | None]:
    """What is wrong with an algorithm, and the failed call that ended the search early, if one did.

    Args:
        in_datasheet: Whether to leave out what the kind's other studies report.
    """
    findings = []
    try:
        for found in _diagnoses(exerciser, in_datasheet):
            if isinstance(found, tuple):
                found = Finding(
                    code=found[0], message=found[1], brief=_IN_BRIEF.get(found[0], ""), breach=True
                )
            findings.append(found)
    except Broken as failure:
        return findings, failure
    return findings, None


def _diagnoses(given: Exerciser, in_datasheet: bool) -> Iterator[Finding | tuple[str, str]]:
    found, exerciser = given.tried
    yield from found
    yield from _habits(exerciser)
    if evidence := faults.batches_differently(exerciser, exerciser.ordinary):
        yield "batch-differs", f"{evidence} {BATCH_ALIKE}"
    yield from exerciser.findings(in_datasheet)
    if exerciser.finds and not exerciser.outputs and _blind(exerciser.on("photograph")):
        message = (
            f"It found nothing: no {exerciser.finds} {', nor '.join(exerciser.places.values())}, whatever the range "
            "of values. Lower its threshold, or look at what it returns. If it needs a target of its own, give "
            "photographs of that with --data."
        )
        yield Finding(code="found-nothing", message=message, brief="It found nothing. Look at its threshold.")


def _blind(exerciser: Exerciser) -> bool:
    return not (exerciser.works() or exerciser.outputs)


def _habits(exerciser: Exerciser) -> Iterator[tuple[str, str]]:
    sample = exerciser.ordinary
    first = exerciser.answer(sample)
    if methods := ["fit"] * exerciser.mutates_in_fit + first.mutating:
        names = " and ".join(f"{method}()" for method in methods)
        yield "mutates-input", f"After {names} the caller's array holds other values. {COPY_FIRST}"
    again = difference(first.values, exerciser.answer(sample).values)
    # A second fit is cheap on a small table, and seldom is on images.
    if again or (exerciser.learns and not exerciser.takes_images):
        anew = exerciser.answer(sample, exerciser.copy()).values
        other = exerciser.answer(sample, exerciser.copy()).values if again else first.values
        if changed := difference(anew, other):
            if exerciser.seeded:
                yield (
                    "seed-ignored",
                    f"Two copies with one seed differ: {changed}. {_chance(exerciser)}{USE_THE_SEED}",
                )
            else:
                yield "nondeterministic", f"Two copies answer one input differently: {changed}. {TAKE_A_SEED}"
        elif again and not exerciser.seeded:
            yield "nondeterministic", f"A second call on one input differs: {again}. {KEEP_NOTHING}"


def _chance(exerciser: Exerciser) -> str:
    """A sentence on the shared generator whose seeding makes two copies agree, if one does."""
    for name, read, write in (
        ("np.random's global generator", np.random.get_state, np.random.set_state),
        ("Python's module random", random.getstate, random.setstate),
    ):
        state: Any = read()
        first = exerciser.answer(exerciser.ordinary, exerciser.copy()).values
        write(state)
        if not difference(first, exerciser.answer(exerciser.ordinary, exerciser.copy()).values):
            return f"They agree when {name} is reset, so it draws from that. "
    return ""
