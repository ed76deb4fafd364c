"""Generated photos with known answers, and a measure of how far a result is from its flat page."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ocrmypdf_docrestore.dewarp.images import closed
from ocrmypdf_docrestore.imaging.resampling import as_grey
from ocrmypdf_docrestore.training import examples

FIXTURES = Path(__file__).parents[2] / "fixtures"
FLOW_SIZE = (500, 700)


@cache
def fixture(name: str) -> np.ndarray:
    return np.asarray(Image.open(FIXTURES / name))


@cache
def flat_page(text: tuple[str, ...] = examples.HARBOUR) -> np.ndarray:
    page = cv2.convertScaleAbs(examples.typeset(text), alpha=255)
    page.flags.writeable = False
    return page


def _text_block(page: np.ndarray) -> np.ndarray:
    grey = cv2.resize(as_grey(page), FLOW_SIZE, interpolation=cv2.INTER_AREA)
    return cv2.divide(grey, closed(grey, 15), scale=255)


def ink_shift(page: np.ndarray, flat: np.ndarray) -> float:
    """The mean distance of the ink from its place, in pixels of FLOW_SIZE, apart from scale and offset."""
    truth = _text_block(flat)
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(truth, _text_block(page), None)
    rows, columns = np.nonzero(truth < 180)
    errors = []
    for places, moves in ((columns, flow[rows, columns, 0]), (rows, flow[rows, columns, 1])):
        errors.append(moves - np.polynomial.Polynomial.fit(places, moves, 1)(places))
    return float(np.hypot(*errors).mean())
