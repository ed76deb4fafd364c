"""A letter with the marks that people need to keep, and photos of it. Nothing here comes from the product."""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.scans import prose

DPI, SIZE = 200, (1200, 1600)
PAPER = (244, 242, 238)
MARKS = {
    "pencil": (80, 880, 480, 950),
    "watermark": (600, 860, 1150, 1050),
    "yellow ink": (80, 980, 480, 1040),
    "white text on a panel": (110, 1120, 500, 1170),
    "pale panel": (640, 1090, 1110, 1260),
    "red figure": (80, 1280, 480, 1340),
    "line": (70, 335, 1190, 380),
    "note in the margin": (700, 1530, 1150, 1590),
}
AMOUNT = (70, 760, 700, 810)


def _font(name, points):
    return ImageFont.truetype(f"{name}.ttf", points * DPI / 72)


@cache
def letter(seed=0, amount="1,380.50", without=()):
    """The sheet as it was printed, less the marks named in `without`."""
    sheet = Image.new("RGB", SIZE, PAPER)
    pen, body = ImageDraw.Draw(sheet), _font("LiberationSerif-Regular", 11)
    for row, line in enumerate([*prose(14, seed, 9), f"the amount due is {amount} in all"]):
        pen.text((80, 100 + 48 * row), line, (30, 30, 35), body)
    pen.text((90, 890), "paid on 3 March", (206, 204, 200), _font("LiberationSerif-Italic", 15))
    pen.text((610, 860), "COPY", (232, 230, 226), _font("DejaVuSans-Bold", 60))
    pen.text((90, 985), "check the dates", (244, 230, 128), _font("DejaVuSans", 14))
    pen.rectangle((80, 1090, 560, 1210), (120, 130, 170))
    pen.text((120, 1125), "account 4471 0952", (250, 250, 250), _font("DejaVuSans", 12))
    pen.rectangle((650, 1100, 1100, 1250), (208, 206, 202))
    pen.text((90, 1285), "-2,914.00", (210, 30, 30), _font("DejaVuSans-Bold", 14))
    pen.text((80, 1420), prose(1, seed + 1, 8)[0], (30, 30, 35), body)
    pen.text((710, 1535), "do not pay, disputed", (40, 40, 120), _font("DejaVuSans", 13))
    for name in without:
        pen.rectangle(MARKS[name], (120, 130, 170) if name == "white text on a panel" else PAPER)
    return np.asarray(sheet)


def captured(pixels, seed=0):
    """Through a lens and a sensor."""
    soft = cv2.GaussianBlur(np.float32(pixels), (0, 0), 0.7)
    return (
        (soft + np.random.default_rng(seed).normal(0, 2, (*soft.shape[:2], 1))).clip(0, 255).astype(np.uint8)
    )


PHOTO_SIZE = (1900, 2100)
_VIEW = cv2.getPerspectiveTransform(
    np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]),
    np.float32([(330, 240), (1430, 280), (1540, 1900), (220, 1860)]),
)


def true_map(left=0.0, top=0.0, right=1.0, bottom=1.0):
    """The backward map of a part of the sheet."""
    points = np.dstack(np.meshgrid(np.linspace(left, right, 65), np.linspace(top, bottom, 65)))
    return np.float32(cv2.perspectiveTransform(points, _VIEW) / PHOTO_SIZE)


@cache
def photo(beside=None):
    """The letter on a desk, half in shadow. `beside` it is a `slip`, or a `neighbour` that the frame cuts."""
    rng = np.random.default_rng(1)
    grain = cv2.resize(rng.normal(0, 9, (260, 5)), PHOTO_SIZE, interpolation=cv2.INTER_CUBIC)
    scene = Image.fromarray((np.array([130, 95, 60]) + grain[..., None]).astype(np.uint8))
    if beside:
        pen, left = ImageDraw.Draw(scene), {"slip": 1560, "neighbour": 1720}[beside]
        pen.rectangle((left, 500, left + 290, 900), PAPER)
        for row, line in enumerate(prose(5, 7, 3)):
            pen.text((left + 20, 560 + 50 * row), line[:18], (30, 30, 30), _font("DejaVuSans", 9))
    centres = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    view = centres @ _VIEW @ np.diag([1 / SIZE[0], 1 / SIZE[1], 1]) @ np.linalg.inv(centres)
    pixels = cv2.warpPerspective(
        letter(), view, PHOTO_SIZE, np.array(scene), borderMode=cv2.BORDER_TRANSPARENT
    )
    shadow = cv2.fillPoly(
        np.ones(PHOTO_SIZE[::-1], np.float32), [np.int32([(0, 0), (1300, 0), (0, 1200)])], 0.6
    )
    return captured(pixels * cv2.blur(shadow, (61, 61))[..., None] * np.float32([0.92, 0.89, 0.82]))
