"""numpy's .npy, never unpickled."""

import math
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.config.schema import FileKeys
from evalreport.errors import InputError
from evalreport.files.formats import damaged
from evalreport.files.frames import read_array
from evalreport.files.locations import FilePart
from evalreport.files.pieces import Piece
from evalreport.files.table import Want

SUFFIXES = (".npy",)


def read(part: FilePart, keys: FileKeys, want: Want) -> Piece:
    return read_array(load(part), part.name, keys, want)


def load(part: FilePart) -> NDArray[Any]:
    with part.open_seekable() as file:
        try:
            version = np.lib.format.read_magic(file)
            reader = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            shape, by_column, dtype = reader(file)
            if dtype.hasobject:
                raise InputError(
                    f"{part.name}: it holds pickled Python objects, which are not loaded since that can run code.\n"
                    "Save numbers or text: np.save(path, array.astype(str))."
                )
            if file.size() - file.tell() < math.prod(shape) * dtype.itemsize:
                raise ValueError(f"too short for shape {shape}")
            flat = np.frombuffer(file.read_buffer(), dtype, math.prod(shape))
            return flat.reshape(shape, order="F" if by_column else "C")
        except (ValueError, SyntaxError, TokenError) as error:
            raise damaged(part, error) from None
