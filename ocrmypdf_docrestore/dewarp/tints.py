"""Find pale print of any shape, such as a watermark or a grey disc, which would otherwise pass for shade.

A tint is darker than its surroundings all the way round, behind a sharp outline. A shadow's outline is soft
somewhere, and a facet of crumpled paper is lighter than one of its neighbours.
"""

import cv2
import numpy as np

from ocrmypdf_docrestore.dewarp.images import box

FAINTEST_STEP = 0.035  # log brightness within 3 pixels
EDGE_REACH = 9  # pixels over which an edge's whole contrast is measured
SHARPNESS = 0.4  # share of that contrast that lies within 3 pixels
WIDEST_GAP = 7  # pixels; text that crosses an outline breaks it for this far
LEAST_DEPTH = 0.05  # log brightness; paper grain and JPEG's blocks stay under this
DARKER_SHARE = 0.9  # of a patch's border must have lighter paper beyond it
LEAST_BORDER = 60  # pixels of border that can be judged; about 2 cm
LARGEST = 0.25  # share of the page; a larger patch is the paper


def pale_patches(brightness: np.ndarray, known: np.ndarray) -> np.ndarray:
    """1 on each tint of a small page's log `brightness`. Borders with `known` places say nothing."""
    step, contrast = (cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, box(side)) for side in (3, EDGE_REACH))
    sharp = ((step > FAINTEST_STEP) & (step > SHARPNESS * contrast)).view(np.uint8)
    outline = cv2.morphologyEx(sharp | known, cv2.MORPH_CLOSE, box(WIDEST_GAP))
    count, patches, stats, _ = cv2.connectedComponentsWithStats(1 - outline, connectivity=4)
    border = (cv2.dilate(outline, box(3)) > outline) & (cv2.dilate(known, box(EDGE_REACH)) == 0)
    darker = cv2.dilate(brightness, box(EDGE_REACH + 2)) - brightness > LEAST_DEPTH
    judged, agreeing = (np.bincount(patches[where], minlength=count) for where in (border, border & darker))
    is_tint = (judged >= LEAST_BORDER) & (agreeing > DARKER_SHARE * judged)
    is_tint &= stats[:, cv2.CC_STAT_AREA] < LARGEST * brightness.size
    return cv2.dilate(is_tint.view(np.uint8)[np.asarray(patches, np.int32)], box(5))
