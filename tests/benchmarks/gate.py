"""How long the gate takes, and which changed characters it finds at the limits that `verify` gives it.

python -m tests.benchmarks.gate
"""

import time

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocrmypdf_docrestore.audit.appearance import SLACK
from ocrmypdf_docrestore.guard import MappedPage, check_flattening, check_page
from tests import letters
from tests.scans import coverage, prose

DIGITS = ["38", "83", "56", "65", "68", "86", "08", "80", "17", "71", "98", "89", "58", "09"]
POINTS = [".,", ",."]
PRINTS = [("Serif", 10, 300), ("Sans", 8, 300), ("Serif", 10, 200), ("Sans", 10, 150), ("Serif", 11, 150)]
WHOLE_FRAME = np.float32([[(0, 0), (1, 0)], [(0, 1), (1, 1)]])


def amounts(face, points, dpi, side):
    """A page with one character of each pair in each line. Lines are a third of an inch apart."""
    page = Image.new("RGB", (15 * dpi, 21 * dpi), letters.PAPER)
    font = ImageFont.truetype(f"Liberation{face}-Regular.ttf", 3 * points * dpi / 72)
    for row, pair in enumerate(DIGITS + POINTS, 1):
        ImageDraw.Draw(page).text(
            (dpi + row, row * (dpi + 0.1)), f"total 41{pair[side]}27 due", (40,) * 3, font
        )
    return letters.captured(np.asarray(page.reduce(3)), side)


def seconds(check, *arguments):
    times = []
    for _ in range(5):
        start = time.process_time()
        check(*arguments)
        times.append(time.process_time() - start)
    return np.median(times)


def main():
    cv2.setNumThreads(1)
    covered = cv2.copyMakeBorder(coverage(prose(48, 0, 16), width=2480), 154, 154, 0, 0, cv2.BORDER_CONSTANT)
    scan, traced = (letters.PAPER * (1 - 0.88 * ink[..., None]) for ink in (covered, covered > 0.45))
    a4 = letters.captured(scan), traced.astype(np.uint8)
    print(f"A4 full of text, in colour, 300 dpi: {seconds(check_page, *a4, 300):.2f} s")
    print(f"as a photo: {seconds(check_flattening, a4[0], [MappedPage(a4[1], 300, WHOLE_FRAME)]):.2f} s")
    for face, points, dpi in PRINTS:
        before, after = (amounts(face, points, dpi, side) for side in (0, 1))
        for route, faults in (
            ("scan", check_page(before, after, dpi, slack=SLACK)),
            ("photo", check_flattening(before, [MappedPage(after, dpi, WHOLE_FRAME)], slack=SLACK)),
        ):
            rows = {int((fault.box[1] + fault.box[3]) * 1.5 / dpi + 0.2) for fault in faults}
            missed = [pair for row, pair in enumerate(DIGITS + POINTS, 1) if row not in rows]
            print(f"{face} {points} pt, {dpi} dpi, as a {route}: missed {missed}")


if __name__ == "__main__":
    main()
