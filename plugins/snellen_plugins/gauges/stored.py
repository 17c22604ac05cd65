"""The gauge of a table that holds readings made elsewhere."""

from snellen import Array, Traits


class StoredReadings:
    """Stands for whatever measured the column ``value`` of the table given as ``--data``. It measures no image."""

    traits = Traits(measures="other", recorded=True)

    def measure(self, image: Array) -> None:
        return None
