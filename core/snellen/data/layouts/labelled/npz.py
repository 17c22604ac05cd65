"""Features or images, with their labels, in one of numpy's .npz archives."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.bit_depth import read_stack
from snellen.data.files.folders import is_stray
from snellen.data.layouts.labelled.class_folders import SPLITS, held_out
from snellen.data.layouts.labelled.feature_tables import LABEL_NAMES
from snellen.data.sets.labelled import Arrays, LabelledImages
from snellen.data.sets.tabular.features import Coded, LabelledFeatures, class_labels, labelled_rows, unified
from snellen.data.sets.tabular.identifiers import is_key, is_off, named_units, screened
from snellen.data.sets.tabular.predictions import reading_of
from snellen.data.sets.tabular.row_keys import pairable

_LARGEST_BYTES = 8 * 10**9
_FOR_CLASSES = dict.fromkeys(["probabilities", "probability", "proba", "probs"], "p")
_FOR_CLASSES |= {"logits": "logit", "scores": "score"}


class Archives:
    def recognises(self, path: Path) -> bool:
        return path.is_file() and path.suffix.lower() == ".npz"

    def open(self, request: DataRequest) -> LabelledFeatures | LabelledImages:
        path, options = request.path, request.settings.options
        arrays = _merge_splits(path, _read(path))

        def take(option: str, *usual: str) -> Array | None:
            names = [str(options[option]).lower()] if options.get(option) else usual
            found = next((arrays.pop(name) for name in names if name in arrays), None)
            if found is None and (options.get(option) or option == "label"):
                raise UsageError(
                    f"{path} has no array {names[0]!r}. Choose one with --set {option}=NAME from: "
                    f"{', '.join(arrays)}."
                )
            return None if found is None else np.atleast_1d(found.squeeze())

        labels, groups = (
            take("label", *LABEL_NAMES, "y"),
            None if is_off(options, "group") else take("group", "group", "groups"),
        )
        split = take("split", "split")
        assert labels is not None
        if not labels.size or any(
            a is not None and a.shape != (len(labels),) for a in (labels, groups, split)
        ):
            raise UsageError(
                f"{path}: the labels, groups and split must each have one value for each sample."
            )
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise UsageError(
                f"{path}: the label of sample {np.isfinite(labels).argmin()} is not a finite number."
            )
        kept, notes = labelled_rows(Coded.of(labels.tolist()), options.get("unlabelled"))
        if not kept.all():
            arrays = {name: a[kept] if a.shape[:1] == kept.shape else a for name, a in arrays.items()}
            labels, groups, split = labels[kept], *(a if a is None else a[kept] for a in (groups, split))
        parts = [] if split is None else [SPLITS.get(name.lower()) for name in unified(split)]
        if None in parts:
            raise UsageError(f"{path}: each value of split must be train, validation or test.")
        test = held_out(parts) or None
        units: Any = None if groups is None else unified(groups)
        classes = arrays.pop("classes", None)
        if (
            classes is not None
            and labels.dtype.kind in "iu"
            and 0 <= labels.min() <= labels.max() < classes.size
        ):
            labels = classes.ravel()[labels]

        keys = {
            name: Coded.of(array.tolist())
            for name, array in arrays.items()
            if array.shape == labels.shape and is_key(name)
        }
        if units is None and not is_off(options, "group"):
            units, note = named_units(keys, Coded.of(labels.tolist()).codes)
            notes += note
        arrays = {name: a for name, a in arrays.items() if name not in keys or a.dtype.kind in "biuf"}

        named = next((name for name in ("x", "features", "data", "images") if name in arrays), None)
        chosen = {named: arrays[named]} if named else arrays
        for name, array in chosen.items():
            if array.shape[:1] != labels.shape or array.dtype.kind not in "biuf" or np.isinf(array).any():
                raise UsageError(
                    f"{path}: {name} must hold finite numbers for each of the {len(labels)} labels."
                )
        if not sum(array.size for array in chosen.values()):
            raise UsageError(f"{path} has labels, but no array of features.")
        name, stack = next(iter(chosen.items()))
        if len(chosen) == 1 and _holds_images(name, stack):
            stack = stack[..., 0] if stack.shape[3:] == (1,) else stack
            counts, depth = read_stack(name, stack, request.settings.bit_depth)
            texts, joined = class_labels(labels)
            return LabelledImages.of(
                Arrays(counts, depth.white),
                [f"image {row}" for row in range(len(labels))],
                texts,
                test=test,
                groups=units,
                white=depth.white,
                notes=[depth.note, *joined, *notes],
                progress=request.progress,
            )
        blocks = {name: array.reshape(len(labels), -1) for name, array in chosen.items()}
        columns = [c for name, block in blocks.items() for c in _columns(name, block, classes, labels)]
        values = np.hstack(list(blocks.values()))
        values = values.astype(np.result_type(values, np.float32), copy=False)
        coded, side = Coded.of(labels.tolist()), None if test is None else np.array(test)
        found = screened(values, columns, {}, coded, options, test=side, grouped=units is not None)
        table = LabelledFeatures.of(
            found.values,
            coded,
            columns=found.columns,
            groups=found.units if units is None else units,
            test=test,
            notes=notes + found.notes,
            aside=found.aside,
            reading=reading_of(options),
        )
        return pairable(table)


def _holds_images(name: str, array: Array) -> bool:
    """Other arrays of that shape reach a classifier unchanged, as a trained one may need their very values."""
    if array.ndim < 3 or array.shape[3:] not in ((), (1,), (3,)):
        return False
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return True
    return name == "images" and array.dtype.kind == "i" and array.itemsize == 2


def _read(path: Path) -> dict[str, Array]:
    """Each array under its name in lower case. Arrays of Python objects are refused: they could run code."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_BYTES:
                raise ValueError(f"it unpacks to more than {_LARGEST_BYTES // 10**9} GB")
        with np.load(path, allow_pickle=False) as arrays:
            found = {name.lower(): np.asarray(arrays[name]) for name in arrays.files if not is_stray(name)}
        if not all(array.itemsize and array.dtype.kind != "V" for array in found.values()):
            raise ValueError("it holds records")
        return found
    except Exception as error:  # numpy and zipfile raise all kinds
        raise UsageError(f"Cannot read {path} as plain arrays of numbers and text: {error}") from None


def _merge_splits(path: Path, arrays: dict[str, Array]) -> dict[str, Array]:
    """``x_train`` and ``x_test``, as Keras saves them, become ``x`` and ``split``."""
    merged: dict[str, Array] = {}
    for name, training in arrays.items():
        test = arrays.get(name.replace("train", "test")) if "train" in name else None
        if test is None or not training.ndim or not test.ndim:
            continue
        split = (
            np.repeat(["train", "test"], [len(training), len(test)]) if training.size and test.size else None
        )
        kinds = {array.dtype.kind for array in (training, test)}
        if (
            split is None
            or training.shape[1:] != test.shape[1:]
            or not (kinds <= set("biuf") or kinds in ({"U"}, {"S"}))
            or not np.array_equal(merged.setdefault("split", split), split)
        ):
            raise UsageError(f"{path}: {name} does not agree with the other arrays in its shape or type.")
        merged[name.replace("train", "").strip("_")] = np.concatenate([training, test])
    return merged | {name: arrays[name] for name in ["classes"] if name in arrays} if merged else arrays


def _columns(name: str, block: Array, classes: Array | None, labels: Array) -> list[str]:
    """A block's headings. Probabilities follow the sorted classes, as scikit-learn's do."""
    if block.shape[1] == 1:
        return [name]
    order = np.unique(labels) if classes is None else classes.ravel()
    if prefix := _FOR_CLASSES.get(name):
        return [
            f"{prefix}_{label}"
            for label in unified(order if len(order) == block.shape[1] else range(block.shape[1]))
        ]
    return [f"{name}{i}" for i in range(block.shape[1])]
