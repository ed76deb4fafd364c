"""`docrestore prepare`: run every kernel once on a drawn page, so that it is compiled and cached."""

import argparse

import cv2
import numpy as np

from ocrmypdf_docrestore import restore


def run(*_: argparse.Namespace | list[str]) -> int:
    print("Compiling, unless that has been done; it can take half a minute.")
    page = np.zeros((600, 900), np.uint8)
    for line in range(1, 12):
        cv2.putText(
            page, "prepare these pages again " * 2, (20, 48 * line), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2
        )
    noisy = cv2.blur(page, (3, 3)) + np.random.default_rng(0).normal(0, 12, page.shape) > 128
    [sheet] = restore.cut_apart([restore.Page.of(noisy.view(np.uint8), 300)])
    [plan] = restore.make_plans([sheet])
    restore.encode([restore.restore(sheet, plan)], plan.entries)
    print("Ready.")
    return 0
