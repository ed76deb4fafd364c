"""Undo the foreshortening that straight lines cannot show.

Once a page's lines and margins are straight, its rows and columns may still be unevenly spaced: paper that
tilts away from the camera stays squeezed. But paper does not stretch. So find the depth of each point at
which all cells of a column have one width, all cells of a row one height, and every cell square corners;
those widths and heights are the true spacing.
"""

import numpy as np
from scipy.interpolate import PchipInterpolator

from ocrmypdf_docrestore.dewarp.proportions import rays
from ocrmypdf_docrestore.dewarp.warp import Warp, lattice

SIDE = 11  # points; finer cells are more noise than shape
STEPS = 8  # of Gauss-Newton
TRUST = 0.4  # weight of the spacing that the map already has, against 1 for each cell's fit
EVENNESS = 0.3  # weight against sudden changes of spacing
FLATNESS = 0.05  # weight against creases, which could otherwise explain any error
DAMPING = 1e-2  # keeps the first steps short
NUDGE = 1e-5  # for derivatives


def _lengths(sights: np.ndarray, log_depth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Log widths, log heights and corner cosines of the cells, for a batch of depth maps."""
    points = np.exp(log_depth)[..., None] * sights
    along, down = np.diff(points, axis=2), np.diff(points, axis=1)
    widths, heights = (np.sqrt(np.einsum("...k,...k", side, side)) for side in (along, down))
    across, upright = along[:, 1:] + along[:, :-1], down[:, :, 1:] + down[:, :, :-1]
    cosines = np.einsum("...k,...k", across, upright) / (4 * widths[:, 1:] * heights[:, :, 1:])
    return np.log(widths), np.log(heights).swapaxes(1, 2), cosines


def _misfit(sights: np.ndarray, log_depth: np.ndarray) -> np.ndarray:
    *sides, cosines = _lengths(sights, log_depth)
    terms = [cosines, *(FLATNESS * SIDE * np.diff(log_depth, 2, axis) for axis in (1, 2))]
    for lengths in sides:
        spacing = lengths.mean(axis=1, keepdims=True)
        terms += [lengths - spacing, TRUST * (spacing - spacing.mean(axis=2, keepdims=True))]
        terms.append(EVENNESS * np.diff(spacing))
    return np.concatenate([term.reshape(len(log_depth), -1) for term in terms], axis=1)


def evenly_spaced(page: Warp, photo_size: tuple[int, int]) -> Warp:
    """The same rows and columns of the page, at the spacing that unstretched paper would have."""
    sights = rays(page.grid(SIDE), photo_size)
    log_depth = np.log(np.abs(np.dstack([lattice(SIDE), np.ones((SIDE, SIDE))]) @ page.homography[2]))
    nudges = np.vstack([np.zeros(SIDE**2), np.eye(SIDE**2) * NUDGE]).reshape(-1, SIDE, SIDE)
    for _ in range(STEPS):
        misfits = _misfit(sights, log_depth + nudges)
        slopes = (misfits[1:] - misfits[0]) / NUDGE
        step = np.linalg.solve(slopes @ slopes.T + DAMPING * SIDE**2 * np.eye(SIDE**2), slopes @ misfits[0])
        log_depth -= step.reshape(SIDE, SIDE)
    axes = []
    for lengths in _lengths(sights, log_depth[None])[:2]:
        reached = np.append(0, np.cumsum(np.exp(lengths[0].mean(axis=0))))
        axes.append(
            PchipInterpolator(reached / reached[-1], np.linspace(0, 1, SIDE))(
                np.linspace(0, 1, len(page.bend))
            )
        )
    return Warp.through(page(np.dstack(np.meshgrid(*axes)).astype(np.float32)))
