"""Separate arrays as the one block of bitmaps that the writer takes."""

import numpy as np

from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps, blank


def gather(arrays):
    frames = blank(np.array([array.shape for array in arrays], np.int64).reshape(-1, 2)).frames
    return Bitmaps(np.concatenate([np.zeros(0, np.uint8), *(array.ravel() for array in arrays)]), frames)
