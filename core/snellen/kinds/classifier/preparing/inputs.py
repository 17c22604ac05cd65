"""Rows of a data set, in the form that the classifier takes."""

import math
import warnings
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
import PIL.Image

from snellen import Array, Image, Trial, study
from snellen.contracts.studies import Subject
from snellen.data.sets.labelled import LabelledImages
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.kinds.classifier.preparing.codes import Codes
from snellen.kinds.classifier.preparing.missing_values import takes_missing
from snellen.kinds.classifier.preparing.named_columns import as_expected, frame, wanted_columns
from snellen.kinds.classifier.preparing.splits import Task, representation, task_named

CATEGORICAL = "categorical_features"  # a classifier with this parameter gets categories as they are

_LARGEST_FLATTENED = 64 * 64  # pixels
_RESIZED = (32, 32)
_BY_DISTANCE = frozenset(["kernel", "n_neighbors", "C", "hidden_layer_sizes"])  # marks of a need for scaling
_UNEVEN = 30  # a ratio of the features' standard deviations


def flattened_shape(images: LabelledImages) -> tuple[tuple[int, int], bool]:
    """The size at which images become rows of pixels, and whether in colour."""
    sample = images.source.read(np.unique(np.linspace(0, len(images) - 1, 16).astype(int)))
    shapes = [(image.size, image.pixels.ndim == 3) for image in sample]
    size, colour = shapes[0][0], any(coloured for _, coloured in shapes)
    alike = all(own == size for own, _ in shapes) and size[0] * size[1] <= _LARGEST_FLATTENED
    return size if alike else _RESIZED, colour


class Inputs:
    """One step's view of its task. ``encoded`` is the fold whose codes it reads, if there is a representation.

    Attributes:
        parameters: What the classifier must be told about the features.
        named: The columns of a model that takes them by name.
        filled: Whether missing values are filled, for a model that cannot take them; None until that is known.
    """

    def __init__(self, trial: Trial, task: str, fold: int = 0, encoded: int = 0) -> None:
        context = trial.context
        self.trial, self.task = trial, task_named(context, task)
        self.fold = self.task.folds[fold]
        self.codes = Codes(context, self.task, encoded) if representation(context) else None
        self.parameters: dict[str, Any] = {}
        self.as_images = context.subject.traits.takes_images and not self.codes
        self._fill: Array | None = None
        self.filled: bool | None = None
        self.named: list[str] = []
        if isinstance(self.task.data, LabelledFeatures):
            self.task = attrs.evolve(self.task, data=as_expected(trial.algorithm, self.task.data))
        data = self.task.data
        if isinstance(data, LabelledImages):
            self._size, self._colour = flattened_shape(data)
            self._planar = self._colour and not self.as_images and trial.attribute("channels_first") is True
        elif named := wanted_columns(trial.algorithm, data):
            self.named, self._model = named, trial.algorithm
        elif data.categories and context.subject.parameters.get(CATEGORICAL, ()) is None:
            self.parameters[CATEGORICAL] = list(data.categories)

    def training(self, rows: Array) -> Any:
        """As :meth:`rows`, having learnt from these rows what to put for a missing value, if anything."""
        if (
            isinstance(data := self.task.data, LabelledFeatures)
            and (gaps := np.isnan(data.values).max(axis=0)).any()
        ):
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column with no value
                fill = np.nan_to_num(np.nanmedian(data.values[rows], axis=0))
            if self.filled is None:
                self.filled = not takes_missing(
                    self.trial,
                    data.values[rows],
                    data.labels[rows],
                    gaps,
                    fill,
                    lambda v: self.formed(data, v),
                )
            self._fill = fill if self.filled else None
        return self.rows(rows)

    def rows(self, rows: Array) -> Any:
        data = self.task.data
        if self.codes:
            return self.codes.read(self.trial, rows)
        if isinstance(data, LabelledImages):
            return list(data.source.read(rows)) if self.as_images else self._flat(data, rows)
        values = data.values[rows]
        if self._fill is not None:
            values = np.where(np.isnan(values), self._fill, values)
        return self.formed(data, values)

    def formed(self, data: LabelledFeatures, values: Array) -> Any:
        """Rows of ``values``, with categories and names as the classifier takes them."""
        if self.named:
            return frame(data, values, self.named, self._model)
        if self.parameters or not data.categories:
            return values
        columns = [
            column[:, None] == np.arange(len(data.categories[i])) if i in data.categories else column
            for i, column in enumerate(values.T)
        ]
        return np.column_stack(columns).astype(values.dtype)

    def images(self, images: Iterable[Image]) -> Any:
        """New images in the same form. Encode them before fitting, as that takes over the trial.

        They are read a batch at a time and, for a classifier of images, only when it answers.
        """
        if self.codes:
            return self.codes.encode(self.trial, images)
        return images if self.as_images else np.concatenate(list(map(self._flattened, study.batches(images))))

    def _flat(self, data: LabelledImages, rows: Array) -> Array:
        table, start = (
            np.empty((len(rows), math.prod(self._size) * (3 if self._colour else 1)), np.float32),
            0,
        )
        for batch in data.batches(rows, colour=True):
            table[start : start + len(batch)] = self._flattened(batch)
            start += len(batch)
        return table

    def _flattened(self, images: list[Image]) -> Array:
        rows = self._interleaved(images)
        return rows.reshape(len(rows), -1, 3).swapaxes(1, 2).reshape(len(rows), -1) if self._planar else rows

    def _interleaved(self, images: list[Image]) -> Array:
        ready = (*self._size[::-1], *([3] if self._colour else [])), images[0].white
        if all((image.pixels.shape, image.white) == ready for image in images):
            rows = np.reshape([image.pixels for image in images], (len(images), -1))
            return np.asarray(rows / np.float32(ready[1]))
        return np.array([self._pixels(image) for image in images])

    def _pixels(self, image: Image) -> Array:
        planes = np.atleast_3d((image if self._colour else image.grey()).pixels) / np.float32(image.white)
        if image.size != self._size:
            resized = [
                PIL.Image.fromarray(plane).resize(self._size, PIL.Image.Resampling.BILINEAR)
                for plane in np.moveaxis(planes, 2, 0)
            ]
            planes = np.stack([np.asarray(plane) for plane in resized], axis=-1)
        return np.broadcast_to(planes, (*planes.shape[:2], 3 if self._colour else 1)).ravel()


def input_notes(task: Task, subject: Subject, named: list[str], filled: bool) -> list[str]:
    """What was done to the data on its way to the classifier."""
    data, notes = task.data, []
    if isinstance(data, LabelledImages):
        if not subject.traits.takes_images and not task.name:
            (width, height), colour = flattened_shape(data)
            notes.append(
                f"It takes features, so it was given each image's {'colour' if colour else 'grey'} pixels at "
                f"{width}×{height}, from 0 to 1. For other features, put a representation first, as in hog+knn."
            )
        return notes
    if missing := int(np.isnan(data.values).sum()):
        how = (
            "It cannot take them, so the training rows' median filled them"
            if filled
            else "It got them as NaN"
        )
        notes.append(f"Missing values: {missing:,}. {how}.")
    if named:
        return [
            *notes,
            f"It was given its columns by name: {', '.join(named[:20])}{' and others' * bool(named[20:])}.",
        ]
    if data.categories and CATEGORICAL not in subject.parameters:
        notes.append("Each category became a feature of 0 or 1.")
    if not len(task.folds[0].train):
        notes.append(f"It was given the columns in the data's order: {', '.join(data.columns[:20])}.")
    elif not task.name and not subject.parameters.get(
        "standardise", _BY_DISTANCE.isdisjoint(subject.parameters)
    ):
        spreads = np.ma.masked_invalid(data.values[task.folds[0].train[:1000]]).std(axis=0).compressed()
        if spreads.any() and (ratio := spreads.max() / np.median(spreads[spreads > 0])) > _UNEVEN:
            notes.append(
                f"The features were not scaled, and one spreads {ratio:,.0f} times as widely as is typical, so it "
                "may see little else. Try standardise=true, which the classifier sklearn adds to any estimator."
            )
    return notes
