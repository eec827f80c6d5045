"""NumPy's own files."""

from pathlib import Path

import numpy as np

from starfold.base.errors import InputError
from starfold.tables.objects import read_object
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable


def read_npy(path: Path, options: TableOptions) -> RawTable:
    try:
        array = np.lib.format.open_memmap(path, mode="r")  # mapped, so the limits come first
    except ValueError as error:
        if "Python objects" not in str(error):
            raise
        raise InputError(
            "the file holds pickled objects, which could run code; save an array of numbers"
        ) from error
    return read_object(array)
