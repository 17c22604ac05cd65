"""Loading a Hugging Face model without its code, and without transformers' chatter."""

import warnings
from typing import Any

from transformers.utils import logging


def load(maker: Any, model: str, **options: Any) -> tuple[Any, list[str]]:
    """The network that the Auto class ``maker`` loads, and the names of the weights that are left random.

    transformers' own report of those is silenced, so the caller must act on them.
    """
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call,unused-ignore]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call,unused-ignore]
    try:
        network, report = maker.from_pretrained(
            model, trust_remote_code=False, use_safetensors=True, output_loading_info=True, **options
        )
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call,unused-ignore]
    return network, sorted(key for key in report["missing_keys"] if "num_batches_tracked" not in key)


def warn_of_random(model: str, weights: list[str]) -> None:
    if weights:
        warnings.warn(f"{model} has no weights for {weights[0]}, which is left random.", stacklevel=2)
