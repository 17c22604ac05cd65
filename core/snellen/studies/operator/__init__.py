"""The studies of an operator, and the layouts of their data."""

from snellen.contracts.hooks import Dataset, Study

STUDIES: list[Study] = []
DATASETS: list[Dataset] = []
