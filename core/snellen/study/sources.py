"""Studies that can say what each of their figures was measured on."""

from collections.abc import Mapping
from typing import Any

from snellen.contracts.studies import Context
from snellen.study.steps import Procedure


def data_source(context: Context) -> str:
    """A figure's ``source``: ``"yours"`` if ``context`` has the user's data, and otherwise ``"sample"``."""
    return "sample" if context.data is None else "yours"


class OnDrawnScenes(Procedure):
    """A study whose stimuli are all simulated, however like the user's data they are."""

    def source(self, context: Context, condition: Mapping[str, Any]) -> str:
        return "drawn"


class OnData(Procedure):
    """A study of the user's data or, without any, of the bundled samples."""

    def source(self, context: Context, condition: Mapping[str, Any]) -> str:
        return data_source(context)
