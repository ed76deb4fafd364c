"""Code a colour layer as a JPEG that spends bytes only on the blocks, and the detail in them, that matter.

The coefficients are chosen here. libjpeg is then given pixels from which it arrives at the same ones.
"""

import io
import zlib

import cv2
import numpy as np
from PIL import Image
from scipy.fft import dct

from ocrmypdf_docrestore.imaging.resampling import Shape, enlarge, reduce, shape_of
from ocrmypdf_docrestore.layers.model import Raster
from ocrmypdf_docrestore.workers import in_parts

BLOCK = 8
STEP_DOUBLING = 7
"""The quantiser's step doubles over this many frequencies. JPEG's usual tables rise far faster, which suits
photographs and erases thin faint lines."""
HUE_STEPS = 1.6
"""Hue is quantised this many times more coarsely than brightness."""
MEAN_STEP = 16
"""The coarsest step of a block's mean is an eighth of this: two levels, so that even areas show no tiles."""
DEAD_ZONE, MASKED_DEAD_ZONE = 0.65, 0.9
"""A coefficient under this share of a step takes more bits than it is worth, without masking and with it."""
PAPER_DEVIATIONS, GRAIN_DEVIATIONS = 2.5, 3.0
"""A coefficient is grain within these standard deviations of bare paper's, and of its block's finest."""
FINEST, ROUGHEST = 5, 10
"""From this frequency on, most of a block's coefficients are grain, of at most this standard deviation."""
MASKED_SHARE = 0.15
"""Beside a block's strong detail, a coefficient under this share of it is not seen."""
COARSEST, PALE_MASKING = 2, 0.5
"""Pale headings and drawings lie in the frequencies up to this one. This share of masking applies there."""
OVERSHOOT = 40
"""White may come out whiter by these levels, which a viewer clips."""
ROUNDS = 3
"""The coefficients are chosen this many times, each time for the allowed pixels nearest to the last."""

_FINE, _PALE = 1, 2
_SLACK_SHARES = np.array([[1], [0.25], [0.25]], np.float32)
_FREQUENCY = np.add.outer(np.arange(BLOCK), np.arange(BLOCK)).ravel()
_BASIS = np.kron(*[dct(np.eye(BLOCK), norm="ortho")] * 2).astype(np.float32)
_TO_YCC = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)


def encode(
    pixels: np.ndarray,
    step: int,
    *,
    plain: np.ndarray | None = None,
    detailed: np.ndarray | None = None,
    masking: np.ndarray | None = None,
    slack: np.ndarray | None = None,
    fine: np.ndarray | None = None,
    pale: np.ndarray | None = None,
    prefer_plain: bool = False,
) -> Raster:
    """Code grey or RGB `pixels` with a quantiser whose step is `step` at the lowest frequencies.

    `plain` has a colour for each block, which is all that is shown of a block outside the mask `detailed`.
    A block loses its grain, and what stronger detail hides, as far as its `masking` says, from 0 to 1. In the
    blocks of the mask `fine`, brightness is quantised with half the step. In those of the mask `pale`, so is
    the coarsest detail of every channel, and less of it passes for grain.

    A pixel may be off by its `slack` in levels, and in hue by a quarter of that. The slack goes to flatten
    its block, or with `prefer_plain` to keep it near the plain colour.
    """
    plain = reduce(pixels, BLOCK) if plain is None else plain
    chosen = np.ones(shape_of(plain), bool) if detailed is None else detailed > 0
    slack = np.zeros(shape_of(pixels), np.uint8) if slack is None else slack
    blocks, slacks, (rows, columns) = _blocks(pixels), _blocks(slack), np.nonzero(chosen)
    kinds = np.zeros(len(rows), int)
    for kind, mask in (_FINE, fine), (_PALE, pale):
        if mask is not None:
            kinds[mask[chosen] > 0] |= kind
    tables, steps_of_kinds = _quantisers(step, np.unique(kinds), blocks.shape[-1])
    grain = np.zeros(1) if masking is None else _grain(blocks, ~chosen & (reduce(slack, BLOCK) == 0))

    # At half the contrast and half the steps, ringing beyond white is not clipped before it is coded.
    means = _centred(plain.reshape(plain.shape[0] * plain.shape[1], 1, 1, -1)).reshape(*chosen.shape, -1, 1)
    means = np.rint(means * (BLOCK / MEAN_STEP)) * (MEAN_STEP / BLOCK)
    canvas = enlarge(_halved(means[..., 0]), BLOCK, _whole_blocks(chosen))

    def draw(part: slice) -> None:
        at, steps = (rows[part], columns[part]), steps_of_kinds[kinds[part]]
        wanted, least = _centred(blocks[at]), DEAD_ZONE * steps
        leeway = _samples(slacks[at]) * _SLACK_SHARES[: wanted.shape[1]]
        if masking is not None:
            unseen = np.maximum(_unseen(wanted, grain, leeway[:, 0] == 0), MASKED_DEAD_ZONE * steps)
            unseen[kinds[part] & _PALE > 0] *= np.where(_FREQUENCY <= COARSEST, PALE_MASKING, 1)
            least = np.maximum(least, unseen * masking[at].astype(np.float32)[:, None, None])
        least[..., 0] = 0
        start = means[at] if prefer_plain else wanted.mean(axis=2, keepdims=True)
        fitted = _halved(_fitted(wanted, leeway, start, steps, least))
        _blocks(canvas)[at] = fitted.reshape(-1, fitted.shape[1], BLOCK, BLOCK).transpose(0, 2, 3, 1)

    in_parts(len(rows), draw)
    shape = shape_of(pixels)
    return Raster(zlib.compress(_saved(canvas[: shape[0], : shape[1]], tables[:2])), shape)


def exactly(pixels: np.ndarray) -> Raster:
    """Code the pixels without loss."""
    return Raster(zlib.compress(pixels.tobytes()), shape_of(pixels), exact=True)


def decode(image: Raster) -> np.ndarray:
    """Return the grey or RGB pixels that a viewer gets."""
    data = np.frombuffer(zlib.decompress(image.deflated), np.uint8)
    if image.exact:
        pixels = data.reshape(*image.shape, -1)
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels
    decoded = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if decoded is None:
        raise ValueError("a colour layer does not decode")
    return decoded if decoded.ndim == 2 else cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB)


def _quantisers(step: int, kinds: np.ndarray, channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the file's table for each channel, and the steps for each kind of block. The file has `kinds`.

    One table serves all blocks, so where one kind halves a step, the others take only its even multiples.
    """
    halved = np.zeros((1 + _FINE + _PALE, channels, BLOCK**2), bool)
    halved[[_PALE, _FINE | _PALE]] = _FREQUENCY <= COARSEST
    halved[[_FINE, _FINE | _PALE], 0] = True
    divisions = (1 + halved[kinds].any(axis=0)).astype(np.float32)
    firsts = step * np.array([[1], [HUE_STEPS], [HUE_STEPS]])[:channels] / divisions
    tables = 2 * np.rint(firsts / 2 * (1 + _FREQUENCY / STEP_DOUBLING)).clip(max=127).astype(np.float32)
    steps = np.where(halved, tables, tables * divisions)
    steps[..., 0] = tables[:, 0] = MEAN_STEP
    return tables, steps


def _grain(blocks: np.ndarray, bare: np.ndarray) -> np.ndarray:
    """Return the standard deviation of each coefficient in the blocks of the mask `bare`."""
    rows, columns = (index[:: bare.sum() // 2000 + 1] for index in np.nonzero(bare))
    samples = np.abs(_centred(blocks[rows, columns]) @ _BASIS)
    return np.percentile(samples, 68, axis=0) if len(samples) else np.zeros(1)


def _unseen(blocks: np.ndarray, paper: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return the size below which each coefficient of the `blocks` is grain, or is masked.

    `paper` is the grain of bare paper. Printed tints have more, which shows in their finest detail, as far as
    their pixels are `known`.
    """
    finest = np.abs(blocks[:, 0] @ _BASIS[:, _FREQUENCY >= FINEST])
    own = np.median(finest, axis=1) / 0.6745 / np.sqrt(np.maximum(known.mean(axis=1), 0.5))
    detail = MASKED_SHARE * BLOCK * np.sqrt(blocks.var(axis=2).sum(axis=1))
    least = np.maximum(GRAIN_DEVIATIONS * np.minimum(own, ROUGHEST), detail)
    return np.maximum(PAPER_DEVIATIONS * paper, least[:, None, None]).astype(np.float32)


def _fitted(
    wanted: np.ndarray, leeway: np.ndarray, shown: np.ndarray, steps: np.ndarray, least: np.ndarray
) -> np.ndarray:
    """Return blocks whose coefficients are whole steps, and none of them under `least`.

    Starting from what is `shown`, they come as near the `wanted` ones as their `leeway` asks.
    """
    lowest, highest = wanted - leeway, wanted + leeway
    highest[:, 0][wanted[:, 0] >= 126] += OVERSHOOT
    for _ in range(ROUNDS):
        coefficients = _transformed(np.clip(shown, lowest, highest), _BASIS)
        coefficients *= np.abs(coefficients) >= least
        shown = _transformed(np.rint(coefficients / steps) * steps, _BASIS.T)
    return shown


def _transformed(blocks: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return (blocks.reshape(-1, BLOCK**2) @ basis).reshape(blocks.shape)


def _saved(canvas: np.ndarray, tables: np.ndarray) -> bytes:
    """Return the JPEG file of a canvas at half contrast, with quantisers that restore it to full."""
    file = io.BytesIO()
    image = Image.frombytes("L" if canvas.shape[2] == 1 else "YCbCr", canvas.shape[1::-1], canvas.tobytes())
    halves = (tables // 2).astype(int)
    halves[:, 0] //= 2  # libjpeg sends the last bit of each mean uncoded, and this makes it 0
    image.save(file, "JPEG", qtables=halves.tolist(), subsampling="4:4:4", optimize=True, progressive=True)
    data, start = bytearray(file.getvalue()), 0
    for _ in tables:
        start = data.index(b"\xff\xdb", start) + 5
        data[start : start + BLOCK**2] = (2 * half for half in data[start : start + BLOCK**2])
    return bytes(data)


def _whole_blocks(blocks: np.ndarray) -> Shape:
    return BLOCK * blocks.shape[0], BLOCK * blocks.shape[1]


def _blocks(image: np.ndarray) -> np.ndarray:
    """Return an image as rows × columns × 8 × 8 × channels. It is a view if no block crosses the edge."""
    below, beside = (-side % BLOCK for side in shape_of(image))
    if below or beside:
        image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    return image.reshape(len(image) // BLOCK, BLOCK, image.shape[1] // BLOCK, BLOCK, -1).swapaxes(1, 2)


def _samples(blocks: np.ndarray) -> np.ndarray:
    count, rows, columns, channels = blocks.shape
    return blocks.reshape(count, rows * columns, channels).swapaxes(1, 2)


def _centred(blocks: np.ndarray) -> np.ndarray:
    """Return N blocks as N × channels × samples, in JPEG's own channels and around zero."""
    samples = _samples(blocks).astype(np.float32, order="C") - 128
    return _TO_YCC @ samples if samples.shape[1] == 3 else samples


def _halved(samples: np.ndarray) -> np.ndarray:
    return (samples / 2 + 128.5).clip(0, 255).astype(np.uint8)
