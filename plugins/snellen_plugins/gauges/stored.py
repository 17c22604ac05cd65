"""The gauge of a table that holds values and no images."""

from snellen import Array, Traits


class StoredReadings:
    """Stands for whatever measured the column ``value`` of the table given as ``--data``. It measures no image."""

    traits = Traits(measures="other")

    def measure(self, image: Array) -> None:
        return None
