"""Loading a network, and running it on a batch. Images go in as (N, channels, height, width)."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from snellen import Array, UsageError
from snellen_contrib.classifiers.image_classifier import descriptions

_INPUT_TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64, "uint8": np.uint8}


@frozen(kw_only=True)
class Network:
    """What can be told of a network without running it.

    Attributes:
        name: Its file's or its name on the hub; "" for a torch module.
        channels: Of its images, or None if it takes rows of numbers.
        size, width: The (height, width) of its input and the number of its outputs, where they are fixed.
    """

    run: Callable[[Array], Array]
    description: descriptions.Description
    name: str = ""
    channels: int | None = 3
    size: tuple[int, int] | None = None
    width: int | None = None
    gives_logits: bool = False
    takes_bytes: bool = False


def load(model: Any, device: str) -> Network:
    if not isinstance(model, str | Path):
        return _module(model, device)
    path = Path(model).expanduser()
    exports = [*path.glob("*.onnx")] if path.is_dir() and not any(path.glob("*.safetensors")) else []
    try:
        if len(exports) == 1 or path.suffix.lower() == ".onnx":
            return _onnx(exports[0] if exports else path, device)
        if ".py:" in str(model):
            raise UsageError(
                f"Name a torch module in place of image-classifier, as in {model},mean=0.5,std=0.5."
            )
        if path.is_file():
            raise UsageError(
                f"{model} is no .onnx file. A saved torch model can run code, so load it yourself in a file, and "
                "name it as mine.py:model."
            )
        return _pretrained(str(path) if path.is_dir() else str(model), device)
    except ImportError as error:
        extra = "onnx" if error.name == "onnxruntime" else "torch"
        raise UsageError(
            f"{model} needs more than is installed: pip install 'snellen[{extra}]'. {error}"
        ) from None


def _pretrained(name: str, device: str) -> Network:
    import torch
    import transformers

    from snellen_contrib import pretrained

    try:
        module, untrained = pretrained.load(transformers.AutoModelForImageClassification, name)
    except (OSError, ValueError) as error:
        raise UsageError(f"The image classifier {name!r} cannot be loaded: {error}") from None
    if untrained:
        raise UsageError(
            f"{name} is no trained classifier: it has no weights for {untrained[0]}. For its features, "
            f"use hugging-face,model={name}+linear-svm."
        )
    return _module(module.to(torch.float32), device, name)


def _module(module: Any, device: str, name: str = "") -> Network:
    import torch

    weight = next((own for own in module.parameters() if own.is_floating_point()), torch.zeros(0))
    module = module.eval() if device == "cpu" else module.eval().to(device)

    def run(inputs: Array) -> Array:
        place = weight.device if device == "cpu" else device
        with torch.inference_mode():
            output = module(torch.from_numpy(inputs).to(place, weight.dtype))
        output = output.get("logits", next(iter(output.values()))) if isinstance(output, dict) else output
        return np.asarray((output[0] if isinstance(output, tuple | list) else output).cpu().double())

    # By the weights' shapes, as the layers of a scripted module have lost their classes.
    kernels = [own for own in module.parameters() if own.ndim == 4]
    kernels = kernels or [own for own in module.buffers() if own.ndim == 4]
    spatial = kernels or any("Pool2d" in type(layer).__name__ for layer in module.modules())
    return Network(
        run=run,
        description=descriptions.of_module(module),
        name=name,
        channels=(1 if kernels and kernels[0].shape[1] == 1 else 3) if spatial else None,
        gives_logits=bool(name),
    )


def _onnx(path: Path, device: str) -> Network:
    import onnxruntime

    options, provider = onnxruntime.SessionOptions(), f"{device.upper()}ExecutionProvider"
    options.intra_op_num_threads = 1  # each core has a worker
    if provider not in onnxruntime.get_available_providers():
        raise UsageError(f"This onnxruntime has no {provider}, for the device {device}.")
    try:
        with path.open("rb"):  # so that the run records the file's digest
            session = onnxruntime.InferenceSession(path, options, [provider])
    except Exception as error:  # onnxruntime's errors have no common base
        raise UsageError(f"{path} cannot be read as an ONNX model: {error}") from None
    (entry, *others), outputs = session.get_inputs(), session.get_outputs()
    shape = [side if isinstance(side, int) and side > 0 else 0 for side in entry.shape]
    last = len(shape) == 4 and shape[1] not in (1, 3)  # as TensorFlow has its channels
    kind = _INPUT_TYPES.get(entry.type.removeprefix("tensor(").removesuffix(")"))
    if others or len(shape) != 4 or shape[3 if last else 1] not in (1, 3) or kind is None:
        inputs = ", ".join(f"{own.name}, a {own.type} of shape {own.shape}" for own in (entry, *others))
        raise UsageError(f"{path} must take one batch of grey or colour images, but it takes {inputs}.")
    count, channels, height, width = np.array(shape)[[0, 3, 1, 2]].tolist() if last else shape
    scores = [own for own in outputs if own.type.startswith(("tensor(float", "tensor(double"))]
    scores = [own for own in scores if own.name.lower().startswith(("logit", "prob"))][:1] or scores
    if len(scores) != 1:
        named = ", ".join(own.name for own in outputs)
        raise UsageError(
            f"{path} must have one output of class scores, or one named logits, but has {named}."
        )

    def run(inputs: Array) -> Array:
        inputs = inputs.transpose(0, 2, 3, 1) if last else inputs
        step = count or len(inputs)  # an export often fixes the batch's size, so the last is filled up
        padded = np.resize(inputs, (step * math.ceil(len(inputs) / step), *inputs.shape[1:]))
        padded = (padded.round() if kind is np.uint8 else padded).astype(kind)
        parts = np.split(padded, len(padded) // step)
        results = [session.run([scores[0].name], {entry.name: part})[0] for part in parts]
        return np.asarray(np.concatenate(results)[: len(inputs)])

    sides = scores[0].shape[1:]
    return Network(
        run=run,
        description=descriptions.of_onnx(path, session.get_modelmeta().custom_metadata_map),
        name=str(path),
        channels=channels,
        takes_bytes=kind is np.uint8,
        size=(height, width) if height and width else None,
        width=math.prod(sides) if sides and all(isinstance(side, int) for side in sides) else None,
    )
