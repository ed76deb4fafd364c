"""Find the pieces of ink (8-connected) and of paper (4-connected) on a page, run by run.

A page has a fiftieth as many runs as pixels, and one pass labels ink and holes together, which makes
this several times faster than labelling each with an image library.
"""

from typing import NamedTuple

import numpy as np

from ocrmypdf_docrestore.compiled import kernel, leaf


class Components(NamedTuple):
    rows: np.ndarray
    """Where each row's runs start. The page lies in a frame of paper: its row y is row y + 1 here."""
    ends: np.ndarray
    """The column after each run. Every row starts and ends with paper."""
    labels: np.ndarray
    """Each run's component. Component 0 is the paper around everything."""
    boxes: np.ndarray
    """(n, 4): top, left, bottom and right."""
    areas: np.ndarray
    inked: np.ndarray


def components(ink: np.ndarray) -> Components:
    height, width = ink.shape
    rows, ends = np.zeros(height + 3, np.int64), np.empty((height + 2) * (width + 2), np.int32)
    _find_runs(np.ascontiguousarray(ink), rows, ends)
    ends = ends[: rows[-1]].copy()
    labels = np.arange(len(ends), dtype=np.int32)
    count = _label(rows, ends, labels)
    boxes = np.tile(np.array([height, width, 0, 0]), (count, 1))
    found = Components(rows, ends, labels, boxes, np.zeros(count, np.int64), np.zeros(count, bool))
    _measure(found)
    return found


@kernel
def _find_runs(ink: np.ndarray, rows: np.ndarray, ends: np.ndarray) -> None:
    height, width = ink.shape
    words = np.zeros(width // 8 + 1, np.uint64)
    row, count = words.view(np.uint8), 0
    for y in range(-1, height + 1):
        if 0 <= y < height:
            for x in range(width):
                row[x] = ink[y, x]
            colour = row[-1]
            for word in range(len(words)):
                if words[word] or colour:
                    for x in range(8 * word, 8 * word + 8):
                        ends[count] = x
                        count += row[np.uintp(x)] != colour
                        colour = row[np.uintp(x)]
        ends[count] = width + 1
        count += 1
        rows[y + 2] = count


@leaf
def start_of(rows: np.ndarray, ends: np.ndarray, row: int, run: int) -> int:
    return ends[run - 1] if run > rows[row] else -1


@leaf
def _label(rows: np.ndarray, ends: np.ndarray, parents: np.ndarray) -> int:
    """Unite the runs that touch, then number the sets in the order in which they are met."""
    for row in range(1, len(rows) - 1):
        for inked in range(2):
            above, here = rows[row - 1] + inked, rows[row] + inked
            while above < rows[row] and here < rows[row + 1]:
                start = max(start_of(rows, ends, row - 1, above), start_of(rows, ends, row, here))
                if start < min(ends[above], ends[here]) + inked:
                    one, other = _root(parents, above), _root(parents, here)
                    parents[max(one, other)] = min(one, other)
                if ends[above] < ends[here]:
                    above += 2
                else:
                    here += 2
    count = 0
    for run in range(len(parents)):
        first = parents[run] == run
        parents[run] = count if first else parents[parents[run]]
        count += first
    return count


@leaf
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@leaf
def _measure(found: Components) -> None:
    rows, ends, labels, boxes, areas, inked = found
    for row in range(len(rows) - 1):
        for run in range(rows[row], rows[row + 1]):
            label, start = labels[run], start_of(rows, ends, row, run)
            boxes[label, 0], boxes[label, 2] = min(boxes[label, 0], row - 1), row
            boxes[label, 1], boxes[label, 3] = min(boxes[label, 1], start), max(boxes[label, 3], ends[run])
            areas[label] += ends[run] - start
            inked[label] = (run - rows[row]) % 2
