"""Correct a map so that the page's own lines become straight and parallel to its edges.

Each axis is one sparse least-squares problem (after Jiang et al., CVPR 2022): move the points of a coarse
lattice so that linked points end level, while the moves bend little and stay small.
"""

from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded

from ocrmypdf_docrestore.dewarp import lines
from ocrmypdf_docrestore.dewarp.ink import Ink
from ocrmypdf_docrestore.dewarp.lines import Links
from ocrmypdf_docrestore.dewarp.warp import CORNERS, Warp, interpolate, lattice
from ocrmypdf_docrestore.imaging.resampling import size_of

NODES = 45  # a side; one every 5 to 7 mm of A4
RESULT_SIDE = 97  # points; finer than both the nodes and a network's grid
ROUNDS = 4  # of measuring and solving; each sees straighter, and so sharper, profiles
NEAR_ROUNDS = 3  # of those use only short links, which cannot jump to the next line
REWEIGHTINGS = 2  # rounds of setting aside the links that disagree with the rest
OUTLIER = 2.0  # pixels; a link that is off by this much counts half
LONG_LINK_TRUST = 0.02  # at first; a long link may have jumped to the next line, which the short ones reveal
LEAST_EVIDENCE = 12.0  # stretches of print; with fewer, the page holds still
# Costs of bending, of stretching and of moving at all, against a clear link's weight of 1.
LINE_STIFFNESS = (0.08, 0.001, 0.0001)
MARGIN_STIFFNESS = (0.8, 0.003, 0.0002)  # margins are few and rough, so each moves a wide area gently
ROW_ANCHOR = 0.01  # cost of moving a whole row; squeezing rows together would flatten any slope
PLANE_ROUNDS = 2
CORNER_STIFFNESS = 2e-3  # cost of moving a corner, which holds it where no line says otherwise
TRANSPOSED = [0, 3, 2, 1]  # the order of the corners when x and y are exchanged
SPACING_STIFFNESS = 2.0  # times as stiff across the lines, since uneven moves there distort letters


@cache
def _stiffness(bending: float, stretching: float, moving: float) -> sparse.csr_array:
    same = sparse.eye_array(NODES)
    first, second = (sparse.csr_array(np.diff(np.eye(NODES), order, axis=0)) for order in (1, 2))
    terms = (
        (bending, sparse.kron(same, second)),
        (bending * SPACING_STIFFNESS, sparse.kron(second, same)),
        (bending * 2, sparse.kron(first, first)),
        (stretching, sparse.kron(same, first)),
        (stretching * SPACING_STIFFNESS, sparse.kron(first, same)),
        (moving, sparse.eye_array(NODES**2)),
        (ROW_ANCHOR, sparse.kron(same, np.ones((1, NODES)))),
    )
    return sparse.csr_array(sum(cost * (term.T @ term) for cost, term in terms))


def _reader(points: np.ndarray) -> sparse.csr_array:
    """The matrix that interpolates the nodes' values at points of the unit square."""
    at = np.clip(points, 0, 1 - 1e-6) * (NODES - 1)
    (column, row), (right, down) = at.astype(int).T, (at % 1).T
    nodes = (row * NODES + column)[:, None] + [0, 1, NODES, NODES + 1]
    shares = np.column_stack([(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down])
    starts = np.arange(len(points) + 1) * 4
    return sparse.csr_array((shares.ravel(), nodes.ravel(), starts), shape=(len(points), NODES**2))


def _solve(system: sparse.csr_array, target: np.ndarray) -> np.ndarray:
    """Links join nearby rows of nodes, so the system is banded."""
    lower = sparse.tril(system, format="coo")
    bands = np.zeros(((lower.row - lower.col).max() + 1, NODES**2))
    bands[lower.row - lower.col, lower.col] = lower.data
    return solveh_banded(bands, target, lower=True, check_finite=False)


def levelling(links: Links, size: tuple[int, int], stiffness: tuple[float, float, float]) -> np.ndarray:
    """How far down each node must move, as a share of the page's height, to level the links."""
    if links.evidence < LEAST_EVIDENCE:
        return np.zeros((NODES, NODES), np.float32)
    difference = _reader(links.start / size) - _reader(links.end / size)
    run, rise = (links.end - links.start).T
    weight = links.weight * np.where(run > 2 * lines.STRIP, LONG_LINK_TRUST, 1)
    for _ in range(REWEIGHTINGS):
        weighted = difference.T * weight
        moves = _solve(weighted @ difference + _stiffness(*stiffness), weighted @ rise)
        weight = links.weight / (1 + ((difference @ moves - rise) / OUTLIER) ** 2)
    return (moves.reshape(NODES, NODES) / size[1]).astype(np.float32)


def _moved(page: Warp, moves: np.ndarray) -> Warp:
    """The map of a page whose content has been moved by a lattice of (x, y) steps."""
    steps = cv2.GaussianBlur(
        interpolate(moves, lattice(RESULT_SIDE)), (0, 0), 1, borderType=cv2.BORDER_REPLICATE
    )
    return Warp.through(page(Warp(np.eye(3), steps).inverse(lattice(RESULT_SIDE))))


def _corner_moves(links: Links, size: tuple[int, int]) -> np.ndarray:
    """How far down each corner must move, as a share of the page's height, to level most of the links.

    The top and the bottom edge only turn about their middles, since squeezing the page would level anything.
    """
    turns = np.array([[-1, 0], [1, 0], [0, 1], [0, -1]])

    def shares(points: np.ndarray) -> np.ndarray:
        return np.prod(1 - np.abs(points[:, None] / size - CORNERS), axis=2) @ turns

    difference, rise = shares(links.start) - shares(links.end), (links.end - links.start)[:, 1]
    weight = links.weight
    for _ in range(2 * REWEIGHTINGS):
        weighted = difference.T * weight
        moves = np.linalg.solve(weighted @ difference + CORNER_STIFFNESS * np.eye(2), weighted @ rise)
        weight = links.weight / (1 + (difference @ moves - rise) ** 2)
    return turns @ moves / size[1]


def level_plane(ink: Ink, page: Warp) -> Warp:
    """The plane near a map on which the text is most nearly level, and its margins plumb."""
    page = page.plane()
    for done in range(PLANE_ROUNDS):
        drawn = ink.drawn(page)
        down = _corner_moves(lines.along_lines(lines.lettering(drawn), far=done > 0), size_of(drawn))
        across = _corner_moves(lines.down_page(drawn), size_of(drawn.T))[TRANSPOSED]
        moves = (
            np.column_stack([down, across])[TRANSPOSED] if ink.sideways else np.column_stack([across, down])
        )
        page = Warp.onto(page((CORNERS - moves).astype(np.float32)[None])[0])
    return page


def straighten(ink: Ink, page: Warp) -> Warp:
    """Straighten a page whose lines are already within about 20° of an axis."""
    for done in range(ROUNDS):
        drawn = ink.drawn(page)
        drawn = drawn * ~lines.sloping(drawn)
        links = lines.outside_pictures(lines.along_lines(drawn, far=done >= NEAR_ROUNDS), drawn)
        down = levelling(links, size_of(drawn), LINE_STIFFNESS)
        across = np.zeros_like(down)
        if done >= NEAR_ROUNDS - 1:
            across = levelling(lines.down_page(drawn), size_of(drawn.T), MARGIN_STIFFNESS).T
        page = _moved(page, np.dstack([down.T, across.T] if ink.sideways else [across, down]))
    return page
