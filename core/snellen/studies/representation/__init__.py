"""The studies of a representation, and the layouts of their data."""

from snellen.contracts.hooks import Dataset, Study

STUDIES: list[Study] = []
DATASETS: list[Dataset] = []
