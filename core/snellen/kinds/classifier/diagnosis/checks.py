"""What ``snellen check`` shows a classifier."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np
from attrs import define

from snellen import Array, Context, Finding, Skip, UsageError, study
from snellen.contracts.arrays import as_array
from snellen.data.sets.labelled import LabelledImages
from snellen.kinds.classifier.diagnosis import misreadings
from snellen.kinds.classifier.diagnosis.misreadings import Said
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.scoring.answers import FAILED
from snellen.kinds.classifier.scoring.numbering import Numbering
from snellen.kinds.classifier.scoring.steps import AnswerFold, in_chunks
from snellen.study import Remedy, Suspicion
from snellen.study.diagnosis.broken import Broken
from snellen.study.diagnosis.equality import difference
from snellen.study.diagnosis.exerciser import TRAINING_IMAGES, Answer, Call, Exerciser, Has
from snellen.study.diagnosis.inputs import INPUT_SUSPICIONS
from snellen.study.diagnosis.samples import Sample
from snellen.study.diagnosis.suspicions import Tried

_TRAINING_ROWS, _CLASSES, _FEATURES = 150, 3, 4
_WIDEST_TABLE = 64
# Of the user's images: those in a call, searched for mistakes, and shown to confirm a remedy; and the mistakes
# on which each remedy is tried first.
_A_CALL, _SEARCHED, _CONFIRMING = 32, 96, 256
_FEWEST_WRONG, _MOST_WRONG = 6, 24
_OFTEN_WRONG, _MOSTLY_WRONG = 0.35, 0.7
_CLEAR = 0.25  # of the way from chance to perfection, which a remedy must reach
_MILD = ("needs-colour", "channels-reversed", "size-multiple")


def _relabelled(given: "ClassifierExerciser", change: Callable[[Array], Array]) -> "ClassifierExerciser":
    def around(method: str, call: Call, *arguments: Any) -> Any:
        result = call(*arguments)
        return change(as_array(result, "Its result", None)) if method == "predict" else result

    return given.changed(around=around)


def _returned(given: "ClassifierExerciser") -> Array | None:
    """What ``predict()`` returned, if that is why it failed."""
    if not (given.failure and given.failure.check == "shapes" and "predict()" in str(given.failure)):
        return None
    seen: list[Array] = []
    _ = _relabelled(given, lambda said: seen.append(said) or said).marks  # type: ignore[func-returns-value]
    return seen[0] if seen and seen[0].dtype.kind in "iuf" and seen[0].ndim in (1, 2) else None


def _scores(given: "ClassifierExerciser") -> Iterator[Remedy["ClassifierExerciser"]]:
    if (said := _returned(given)) is not None and (said.size > len(said) or misreadings.are_scores(said, ())):
        for advice, read in misreadings.score_readings(said):
            yield Remedy(advice, _relabelled(given, read))


def _from_one(given: "ClassifierExerciser") -> Iterator[Remedy["ClassifierExerciser"]]:
    if given.learns and (said := _returned(given)) is not None and said.ndim == 1:
        yield Remedy(misreadings.FROM_ONE, _relabelled(given, lambda labels: labels - 1))


@define(eq=False, slots=False)
class ClassifierExerciser(Exerciser):
    """``rows`` are those of the user's images by which a trained model is marked, if any are."""

    omits = ("covariances",)
    seeks = "misnumbered classes, scores for labels, "
    suspicions = (
        *INPUT_SUSPICIONS,
        Suspicion(*misreadings.SCORES_AS_LABELS, _scores),
        Suspicion(misreadings.CLASSES_DIFFER, misreadings.RENUMBER, _from_one),
    )

    rows: tuple[int, ...] = ()

    @classmethod
    def recall(cls, context: Context, done: study.Done) -> tuple[list[AnswerFold], dict[int, bool]]:
        """A trained model's first answers, as far as there are mistakes to explain, so that none is asked twice."""
        if not isinstance(study.labelled(context), LabelledImages) or done.failed(AnswerFold):
            return [], {}
        (task,), answered, right = splits.tasks(context), dict(done.of(AnswerFold)), dict[int, bool]()
        for step in in_chunks(context, task):
            if step not in answered:
                return [step], {}
            rows, said = answered[step].answers[:2]
            if np.any(said == FAILED) or np.all(said >= len(task.data.classes)):
                return [], {}  # the remedies depend on how it fails, which the checks must see for themselves
            right.update(zip(rows.tolist(), (said == task.data.labels[rows]).tolist(), strict=True))
            wrong = len(right) - sum(right.values())
            if not wrong or len(right) >= (_CONFIRMING if wrong >= _FEWEST_WRONG else _SEARCHED):
                break
        return [], right

    @functools.cached_property
    def _data(self) -> LabelledImages | None:
        if self.context is None or self.context.data is None or not self.takes_images or self.learns:
            return None
        return data if isinstance(data := study.labelled(self.context), LabelledImages) else None

    @property
    def ordinary(self) -> Sample:
        """Of the size of the user's images, for a trained model that cannot take the usual one."""
        usual = super().ordinary
        if (data := self._data) is None or not isinstance(self.outcome(usual), Broken):
            return usual
        width, height = next(iter(data.source.read(np.array([0])))).size
        return attrs.evolve(usual, height=height, width=width)

    def mark(self) -> Array:
        if not self.rows or (data := self._data) is None:
            return super().mark()
        if self.recalled.keys() >= set(self.rows):
            return np.array([self.recalled[row] for row in self.rows], float)
        numbering = Numbering(data.classes, self.traits.classes, lambda name: getattr(self.first, name, None))
        said = []
        for images in study.batches(data.source.read(np.array(self.rows)), _A_CALL):
            labels = self._call(Answer(), self.first, np.array, "predict", list(map(self.pixels, images)))
            self._require_classes(labels, data.classes)
            said.append(numbering.indices(labels))
        return np.asarray(np.concatenate(said) == data.labels[list(self.rows)], float)

    def works(self) -> bool:
        return bool(self.rows) or super().works()

    def _shown(self, rows: Array | tuple[int, ...]) -> "ClassifierExerciser":
        if tuple(rows) == self.rows:
            return self
        twin = self.changed()
        twin.rows, twin.recalled = tuple(rows), self.recalled
        return twin

    @functools.cached_property
    def tried(self) -> Tried[Any]:
        """With the user's images, a remedy must mend some that it gets wrong, and then its accuracy on many."""
        if (data := self._data) is None:
            return super().tried
        rows = np.arange(len(data)) if data.test is None else np.flatnonzero(data.test)
        rows = np.array([*self.recalled] or np.random.default_rng(self.seed).permutation(rows))[:_CONFIRMING]
        try:
            wrong, share = self._wrong(rows[:_SEARCHED])
        except UsageError:  # classes that cannot be matched, which its studies report
            return super().tried
        if len(wrong) < _FEWEST_WRONG:
            return Tried([], self)
        given, chance = self._shown(np.sort(rows)), np.bincount(data.labels[rows]).max() / len(rows)

        def confirmed(own: ClassifierExerciser) -> Array:
            """Spoiling the images lifts a model whose classes are misnumbered towards chance, which is no remedy."""
            marks = own._shown(given.rows).marks
            return marks if marks.mean() > chance + _CLEAR * (1 - chance) else given.marks

        tests = {
            "on images that it got wrong": lambda own: own.marks,
            f"on {len(rows)} of your images": confirmed,
        }
        # Each remedy costs calls, so a model that is mostly right is suspected only of what it could survive.
        likely = [own for own in self.suspicions if share > _OFTEN_WRONG or own.code in _MILD]
        together = 2 if share > _MOSTLY_WRONG else 1
        return study.try_suspicions(self._shown(wrong), likely, tests, "its accuracy", together)

    def _wrong(self, rows: Array) -> tuple[tuple[int, ...], float]:
        """Some of these rows that it gets wrong, and their share of those that it was shown."""
        wrong: list[int] = []
        count = 0
        for start in range(0, len(rows), _A_CALL):
            shown = self._shown(np.sort(rows[start : start + _A_CALL]))
            wrong += np.array(shown.rows)[np.broadcast_to(shown.marks == 0, len(shown.rows))].tolist()
            count += len(shown.rows)
            if not wrong or len(wrong) >= _MOST_WRONG:
                break
        chosen = np.random.default_rng(self.seed).permutation(wrong)[:_MOST_WRONG]
        return tuple(sorted(chosen.tolist())), len(wrong) / max(1, count)

    def _in_company(self) -> str | None:
        """How its answers to some samples change with the others in their batch, if they do."""
        method = "predict_proba" if hasattr(self.algorithm, "predict_proba") else "predict"
        usual = attrs.evolve(self.ordinary, height=self.ordinary.height if self.takes_images else 4)
        own, other = (
            self._batch(sample, 4) for sample in (usual, attrs.evolve(usual, pattern="blank", level=250))
        )
        other[:2] = own[:2]
        ask = functools.partial(self._call, Answer(), self.algorithm, np.array, method)
        with contextlib.suppress(Broken):
            first = ask(own)[:2]
            if (changed := difference(first, ask(other)[:2])) and not difference(first, ask(own)[:2]):
                return f"With other samples in the batch, {method}() answers the same ones differently: {changed}."
        return None

    def findings(self, in_datasheet: bool) -> Iterator[Finding | tuple[str, str]]:
        """The synthetic table has true classes. A datasheet's accuracy study asks the same of its own data."""
        if not self.learns and (changed := self._in_company()):
            yield "batch-differs", f"{changed} Put a network in eval() mode, and scale each sample by itself."
        if in_datasheet or self.takes_images or not self.learns:
            return
        table = self._batch(attrs.evolve(self.ordinary, height=_TRAINING_ROWS), 0)
        ask = functools.partial(self._call, Answer(), self.algorithm, np.array)
        rows = np.arange(len(table))
        given = Said(ask("predict", table).astype(int), rows % _CLASSES, list(map(str, range(_CLASSES))))
        yield from misreadings.misnumbered(given, rows)
        if hasattr(self.algorithm, "predict_proba"):
            yield from misreadings.softmax_twice(given._replace(said=ask("predict_proba", table)))

    def _require_classes(self, labels: Array, classes: Any = ()) -> None:
        own = [*classes, *(self.traits.classes or ()), *map(str, getattr(self.first, "classes_", ()))]
        if misreadings.are_scores(labels, own):
            raise Broken("shapes", f"predict() returned {labels[:3]}, which are no classes.")

    @property
    def takes_images(self) -> bool:
        return bool(self.traits.takes_images)

    def exercise(self, call: Call, has: Has, sample: Sample) -> None:
        examples = self._batch(sample, 3)
        labels = call("predict", examples)
        if self.learns and not np.isin(labels, range(_CLASSES)).all():
            raise Broken("shapes", f"predict() returned {labels[:5]}, but the labels were 0, 1 and 2.")
        self._require_classes(labels)
        classes = _CLASSES if self.learns else len(self.traits.classes or ())
        if has("predict_proba"):
            columns = call("predict_proba", examples).shape[1]
            if classes and columns != classes:
                raise Broken("shapes", f"predict_proba() has {columns} columns for {classes} classes.")

    def training(self) -> list[Any]:
        count = TRAINING_IMAGES if self.takes_images else _TRAINING_ROWS
        examples = self._batch(attrs.evolve(self.ordinary, height=count, seed=self.seed + 1), count)
        return [examples, np.arange(count) % _CLASSES]

    def describe(self, sample: Sample) -> str:
        if self.takes_images:
            return super().describe(sample)
        content = f"all {sample.level / 255:.3g}" if sample.pattern == "blank" else "from 0 to 1"
        return f"a table of shape ({sample.height}, {self._columns}), {content}"

    def _batch(self, sample: Sample, count: int) -> Any:
        """``count`` images, or a table with the sample's height."""
        if self.takes_images:
            return self.images(sample, count)
        if sample.pattern == "blank":
            return np.full((sample.height, self._columns), sample.level / 255)
        spread = np.random.default_rng(sample.seed).random((sample.height, self._columns))
        classes = np.arange(sample.height)[:, None] + np.arange(self._columns)
        return 0.6 * spread + 0.2 * (classes % _CLASSES)

    @functools.cached_property
    def _columns(self) -> int:
        """How many features a classifier takes. A trained one has to say, or else to accept a guess."""
        if self.traits.takes_predictions:
            raise Skip("The model was run elsewhere, so there is nothing to call.")
        parameters = self.first.get_params() if hasattr(self.first, "get_params") else {}
        if any(name.endswith("transformers") for name in parameters):  # scikit-learn's ColumnTransformer
            raise Skip("It picks out the columns of its own table, so no synthetic input suits it.")
        if self.learns or hasattr(self.first, "n_features_in_"):
            return _FEATURES if self.learns else int(self.first.n_features_in_)
        for width in (_FEATURES, *range(1, _WIDEST_TABLE + 1)):
            try:
                self._call(Answer(), self.first, np.array, "predict", np.full((3, width), 0.5))
            except Broken as broken:
                if broken.check == "runs":
                    continue
            return width
        raise Skip("It is already trained, and does not say in n_features_in_ how many features it takes.")
