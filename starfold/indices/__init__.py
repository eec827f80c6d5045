"""The 24 partition indices and their file formats."""

from starfold.indices.summary import run_indices

__all__ = ["run_indices"]
