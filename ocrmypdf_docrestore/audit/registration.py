"""Find the map from a page to its original, from the two pictures alone.

A map is a lattice of (x, y) in the original's unit square, as the gate takes it. Any smooth map that does not
fold will do as proof, so nothing here has to be trusted: a wrong map can only make a sound page fail. The
lattice is too coarse, and too stiff, to bend one character into another.

Features are matched for a first map. Blocks are then matched around where that map puts them, which finds
lone marks far from the text. Last, Gauss-Newton steps bring the map to a fraction of a pixel.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg, splu
from scipy.spatial import KDTree

from ocrmypdf_docrestore.imaging.paper import closed
from ocrmypdf_docrestore.imaging.resampling import (
    as_grey,
    blur,
    reduce,
    resized,
    sampled,
    scaled_size,
    shrunk,
    size_of,
)

FEATURE_SIDE, BLOCK_SIDE, FINEST_SIDE = 1400, 1000, 2000
"""Pixels along the page's longer side for each of the three steps."""
FEWEST_MATCHES = 10
COARSE, FINE = 33, 129
"""Points along each side of the lattice. The fine one has a point every 2 mm of A4."""
BLOCK = 32
"""Pixels. The side of a block, which holds a word or two."""
STARTS = ((0.03, 0.02, 0.01, 0.005), (0.2, 0.06, 0.02, 0.008))
"""Shares of the page by which a match may lie off the map, as that is fitted again and again. The first start
suits a page whose lines repeat, and the second a page that is far from plane."""
REACHES = ((40, 16, 6), (48, 24, 24, 12, 6))
"""Pixels within which blocks are looked for, in each attempt. Each search extends the part that fits."""
CREEPING_STEPS = 30
LEAST_LIKENESS = 0.75
"""The correlation at which a block has been found."""
PATCH = 8
"""Pixels. The slopes of the pictures are added up in squares of this side."""


def identity(points: int) -> np.ndarray:
    """Return the lattice that maps a page onto the whole of its original."""
    return np.dstack(np.meshgrid(*[np.linspace(0, 1, points)] * 2))


def likeness(one: np.ndarray, other: np.ndarray) -> float:
    """Return the correlation of two small copies, which is high only if the marks lie in the same places."""
    size = scaled_size(size_of(one), min(400, max(size_of(one))))
    first, second = (_detail(as_grey(resized(image, size))) for image in (one, other))
    return float((first * second).sum() / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-6))


def aligned(original: np.ndarray, page: np.ndarray) -> np.ndarray:
    """Return `original` moved by the pixel or two by which a viewer's rounding has displaced `page`."""
    if min(size_of(page)) < 4 * BLOCK:
        return original
    grid = identity(5)
    for _ in range(2):
        grid = _refined(as_grey(original), as_grey(page), grid, FINEST_SIDE)
    if np.abs((grid - identity(5)) * size_of(page)).max() < 0.15:
        return original
    return sampled(original, grid, size_of(page), cv2.INTER_CUBIC)


def rough_map(photo: np.ndarray, page: np.ndarray) -> np.ndarray | None:
    """Return a map that is right to a few millimetres, or None if the photo shows another page."""
    return _first_map(*_matches(as_grey(photo), as_grey(page)), STARTS[0])


def maps(photo: np.ndarray, page: np.ndarray, hint: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Yield backward maps of a flat page, each found in another way; none if the photo shows another page."""
    photo, page = as_grey(photo), as_grey(page)
    matches = _matches(photo, page)
    # A hint is tried only if the matches bear it out, so that it cannot point at a blank part of the photo.
    if hint is not None and len(matches[0]) >= FEWEST_MATCHES:
        foretold = _basis(matches[0], len(hint)) @ hint.reshape(-1, 2)
        if np.median(np.linalg.norm(foretold - matches[1], axis=1)) < STARTS[0][0]:
            yield _polished(photo, page, hint)
            yield hint  # The white beyond a photo's frame can draw the fit away from marks beside it.
    for tolerances in STARTS:
        if (grid := _first_map(*matches, tolerances)) is None:
            return
        for reaches in REACHES:
            for reach in reaches:
                grid = _matched_blocks(photo, page, grid, reach)
            yield (grid := _polished(photo, page, grid))
        # Where a page dives into a book's gutter, no block looks alike. The fit has to creep there.
        grid = _on_lattice(grid, 2 * COARSE - 1)
        for _ in range(CREEPING_STEPS):
            grid = _refined(photo, page, grid, 2 * BLOCK_SIDE // 3, damping=1e-5)
        yield _polished(photo, page, grid)


def _polished(photo: np.ndarray, page: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Bring a map that is right to a pixel or two to a fraction of a pixel."""
    grid = _on_lattice(grid, FINE)
    for side in (BLOCK_SIDE // 2, BLOCK_SIDE, BLOCK_SIDE, BLOCK_SIDE, FINEST_SIDE, FINEST_SIDE):
        grid = _refined(photo, page, grid, side)
    return grid


def _on_lattice(grid: np.ndarray, points: int) -> np.ndarray:
    """Interpolate a lattice at the points of another."""
    return (_basis(identity(points).reshape(-1, 2), len(grid)) @ grid.reshape(-1, 2)).reshape(
        points, points, 2
    )


def _ink(grey: np.ndarray) -> np.ndarray:
    """Return the print without the light on it, as a share of the darkest print nearby."""
    paper = closed(blur(grey, 0.7), 6)
    ink = (paper - blur(grey, 0.7).astype(np.float32)) / paper.clip(min=48)
    darkest = cv2.blur(cv2.dilate(reduce(ink, 2), np.ones((13, 13), np.uint8)), (9, 9))
    return ink / cv2.resize(darkest.clip(min=0.15), size_of(ink))


def _detail(grey: np.ndarray) -> np.ndarray:
    pixels = grey.astype(np.float32)
    return blur(pixels, 1) - blur(pixels, 6)


def _matches(photo: np.ndarray, page: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return places on the page and the same places in the photo, in their unit squares."""
    small = shrunk(page, min(FEATURE_SIDE, max(size_of(photo)))), shrunk(photo, 1.3 * FEATURE_SIDE)
    finder = cv2.SIFT.create(6000)
    (ours, these), (theirs, those) = (
        finder.detectAndCompute(cv2.convertScaleAbs(_ink(one), alpha=200), None) for one in small
    )
    if min(len(ours), len(theirs)) < FEWEST_MATCHES:
        return np.empty((0, 2)), np.empty((0, 2))
    these, those = (np.sqrt(one / one.sum(axis=1, keepdims=True).clip(min=1)) for one in (these, those))
    alike = these @ those.T
    best = alike.argmax(axis=1)
    pairs = [
        (ours[index], theirs[best[index]])
        for index in np.flatnonzero(alike.argmax(axis=0)[best] == np.arange(len(best))).tolist()
    ]
    # As complex numbers, a feature's turn and growth are one factor.
    start, end = (np.array([complex(*pair[side].pt) for pair in pairs]) for side in (0, 1))
    factor = np.array([b.size / a.size * np.exp(1j * np.radians(b.angle - a.angle)) for a, b in pairs])
    if len(pairs) <= FEWEST_MATCHES:
        return np.empty((0, 2)), np.empty((0, 2))
    # Letters repeat, so a match is believed only if it foretells where its neighbours' matches lie.
    places = np.column_stack([start.real, start.imag])
    near = KDTree(places).query(places, min(24, len(pairs)))[1]
    foretold = factor[:, None] * (start[near] - start[:, None])
    agree = (np.abs(end[near] - end[:, None] - foretold) < 0.3 * np.abs(foretold)) & (np.abs(foretold) > 6)
    sure = agree.sum(axis=1) >= 4
    return tuple(
        (np.column_stack([one.real, one.imag])[sure] + 0.25) / size_of(image)
        for one, image in zip((start, end), small, strict=True)
    )


def _first_map(places: np.ndarray, seen: np.ndarray, tolerances: tuple[float, ...]) -> np.ndarray | None:
    """Fit a plane to the matches, and then a stiff sheet to what is left, dropping matches that disagree."""
    if len(places) < FEWEST_MATCHES:
        return None
    plane, agree = cv2.findHomography(places, seen, cv2.RANSAC, 0.03)
    if plane is None or agree.sum() < FEWEST_MATCHES:
        return None
    bends = cv2.perspectiveTransform(seen[None], cv2.invert(plane)[1])[0] - places
    bend = _robust_fit(places, bends, tolerances)
    return cv2.perspectiveTransform(identity(COARSE) + bend, plane)


def _robust_fit(places: np.ndarray, moves: np.ndarray, tolerances: tuple[float, ...]) -> np.ndarray:
    """Return the coarse lattice of smooth moves that passes through most of the given ones."""
    basis, guess = _basis(places, COARSE), np.zeros_like(moves)
    for tolerance in tolerances:
        weights = 1 / (1 + (np.linalg.norm(moves - guess, axis=1) / tolerance) ** 2) ** 2
        weighted = basis.T.multiply(weights)
        system = (
            weighted @ basis + min(tolerance / 0.02, 1) * _bending(COARSE) + 1e-5 * sparse.identity(COARSE**2)
        )
        lattice = splu(system.tocsc()).solve(weighted @ moves)
        guess = basis @ lattice
    return lattice.reshape(COARSE, COARSE, 2)


def _inks(photo: np.ndarray, page: np.ndarray, grid: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the ink of the photo as the map shows it, and of the page, at one size."""
    size = scaled_size(size_of(page), min(side, max(size_of(page))))
    seen = np.ptp(grid * size_of(photo), axis=(0, 1)).max()
    old = sampled(shrunk(photo, max(size_of(photo)) * 1.5 * max(size) / max(seen, 1)), grid, size)
    return _ink(old), _ink(resized(page, size))


def _matched_blocks(photo: np.ndarray, page: np.ndarray, grid: np.ndarray, reach: int) -> np.ndarray:
    """Look for each block of the page within `reach` pixels of where the map puts it, and bend the map."""
    old, new = (blur(ink, 1) for ink in _inks(photo, page, grid, BLOCK_SIDE))
    old, places, moves = np.pad(old, reach), [], []
    distance = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) / reach
    rows, columns = (np.linspace(0, side - BLOCK, 4 * side // (3 * BLOCK)).astype(int) for side in new.shape)
    for y in rows if min(new.shape) > BLOCK else ():
        for x in columns:
            block = new[y : y + BLOCK, x : x + BLOCK]
            if block.max() < 0.3:
                continue
            scores = cv2.matchTemplate(
                old[y : y + BLOCK + 2 * reach, x : x + BLOCK + 2 * reach], block, cv2.TM_CCOEFF_NORMED
            )
            # Along a rule, or among lines that look alike, the nearest place is the likeliest.
            _, score, _, (across, down) = cv2.minMaxLoc(scores - 0.15 * distance)
            if score > LEAST_LIKENESS:
                ink = cv2.moments(block**2)
                places.append((x + 0.5 + ink["m10"] / ink["m00"], y + 0.5 + ink["m01"] / ink["m00"]))
                moves.append((across - reach, down - reach))
    if not places:
        return grid
    shifts = np.divide(moves, size_of(new))
    tolerances = tuple(max(share * reach, 2) / BLOCK_SIDE for share in (1, 0.3, 0.1))
    return _moved(
        grid, _on_lattice(_robust_fit(np.divide(places, size_of(new)), shifts, tolerances), len(grid))
    )


def _refined(
    photo: np.ndarray, page: np.ndarray, grid: np.ndarray, side: int, damping: float = 0.003
) -> np.ndarray:
    """Take one Gauss-Newton step towards the map under which both pictures have the same ink.

    With less `damping`, a bend carries further into the parts that do not fit yet.
    """
    old, new = (blur(ink, 1) for ink in _inks(photo, page, grid, side))
    # Only what both pictures show says where it lies.
    energies = (blur(reduce(one, PATCH), 1) for one in (old * new, old * old, new * new))
    shared, ours, theirs = energies
    trust = (shared**2 / (ours * theirs + 1e-6)).ravel() ** 2
    new *= cv2.resize(np.sqrt((ours + 1e-4) / (theirs + 1e-4)), size_of(new))
    across, down = (cv2.Sobel(old + new, -1, *order, scale=1 / 16) for order in ((1, 0), (0, 1)))
    xx, xy, yy, xd, yd = (
        reduce(one * other, PATCH).ravel() * trust * PATCH**2
        for one, other in (
            (across, across),
            (across, down),
            (down, down),
            (across, new - old),
            (down, new - old),
        )
    )
    centres = (np.dstack(np.meshgrid(*map(np.arange, size_of(shared)))).reshape(-1, 2) + 0.5) * PATCH
    used = xx + yy > 1e-3
    basis, count = _basis(centres[used] / size_of(new), len(grid)), len(grid) ** 2
    stiffness = 0.3 * _bending(len(grid)) + damping * sparse.identity(count)
    first, mixed, second = (basis.T.multiply(one[used]) @ basis for one in (xx, xy, yy))
    system = sparse.bmat([[first + stiffness, mixed], [mixed, second + stiffness]], "csr")
    pulls = np.concatenate([basis.T @ xd[used], basis.T @ yd[used]])
    moves = cg(system, pulls, rtol=0.01, maxiter=80, M=sparse.diags(1 / system.diagonal()))[0]
    return _moved(grid, moves.reshape(2, *grid.shape[:2]).transpose(1, 2, 0).clip(-3, 3) / size_of(new))


def _moved(grid: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the map that shows at each point what `grid` showed at that point plus its move."""
    down, across = np.gradient(grid, 1 / (len(grid) - 1), axis=(0, 1))
    return grid + across * moves[..., :1] + down * moves[..., 1:]


def _basis(places: np.ndarray, points: int) -> sparse.csr_matrix:
    """Return the matrix that interpolates a lattice of this side at places in the unit square."""
    at = places.clip(0, 1 - 1e-9) * (points - 1)
    (column, row), (right, below) = at.astype(int).T, (at % 1).T
    weights = np.column_stack(
        [(1 - right) * (1 - below), right * (1 - below), (1 - right) * below, right * below]
    )
    corners = (row * points + column)[:, None] + (0, 1, points, points + 1)
    return sparse.csr_matrix(
        (weights.ravel(), corners.ravel(), 4 * np.arange(len(at) + 1)), (len(at), points**2)
    )


@cache
def _bending(points: int) -> sparse.csr_matrix:
    """Return the quadratic form of a thin plate's bending energy on a lattice of this side."""
    same, slope, curve = (sparse.csr_matrix(np.diff(np.eye(points), order, axis=0)) for order in range(3))
    terms = sparse.vstack(
        [sparse.kron(same, curve), sparse.kron(curve, same), 2**0.5 * sparse.kron(slope, slope)]
    )
    return (terms.T @ terms).tocsr()
