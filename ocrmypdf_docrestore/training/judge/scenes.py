"""Print and scan families of look-alike characters, in batches on the training device.

A scene is one piece of one character, its three rivals, one size and one scanner. It is scanned many times,
and comes with the likelihoods of a reader who knows the font and the scanner.
"""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ocrmypdf_docrestore.training.judge import atlas
from ocrmypdf_docrestore.training.judge.atlas import EM, SIDE, Atlas

FRAME = 48
"""The side of a scene in pixels, at a zoom of 1. A row of it fits into one 64-bit word."""
LARGEST_PIECE = 30
"""The longest side, in pixels, that each step of zoom holds."""
STEPS = 4
"""Characters meet the scanner's grid at quarters of a pixel."""
COPIES = (32, 16, 8, 8)
"""How often each character of a family is scanned."""
SMALLEST_EM, LARGEST_EM = 10.0, 130.0
TRIED = 4
"""For each scene this many families are drawn, and those that are hardest to tell apart are preferred."""
SUREST_PIXEL = 0.002
"""The reader gives no pixel a smaller chance than this, so that one speck cannot decide."""


def uniform(low: float, high: float, like: Tensor, *shape: int) -> Tensor:
    """Random numbers on the device of `like`."""
    return low + (high - low) * torch.rand(shape, device=like.device)


def sometimes(share: float, like: Tensor, *shape: int) -> Tensor:
    return uniform(0, 1, like, *shape) < share


@dataclass(frozen=True)
class Scenes:
    scans: Tensor
    """(scenes, copies, side, side): 1 for ink."""
    pieces: Tensor
    """The connected piece of each scan that is to be changed."""
    characters: Tensor
    """(copies,): which of the family each scan shows."""
    ink_chances: Tensor
    """(scenes, family, phases, side, side): the chance of ink that the reader expects."""
    widths: Tensor
    """(scenes,): of the first character, in pixels."""

    def read(self, images: Tensor) -> Tensor:
        """Return (scenes, images, family): each character's log-likelihood at its best shift."""
        chances = self.ink_chances.flatten(3).flatten(1, 2)
        paper = (1 - chances).log()
        weights, blank = (chances.log() - paper).unflatten(2, images.shape[2:]), paper.sum(2)[:, None]
        shifted = (weights.roll((y, x), (2, 3)).flatten(2) for y in (-1, 0, 1) for x in (-1, 0, 1))
        best = reduce(torch.maximum, (images.flatten(2) @ one.mT for one in shifted))
        return (best + blank).unflatten(2, (len(COPIES), -1)).amax(3)


class Press:
    """Draws scenes from the training faces of an atlas, or from those that are held out."""

    def __init__(self, source: Atlas, device: torch.device) -> None:
        self.masters = torch.from_numpy(np.bitwise_xor.accumulate(source.masters, axis=1)).to(device)
        self.owners = torch.from_numpy(source.owners).to(device).long()
        self.rivals = torch.from_numpy(source.rivals).to(device).long()
        self.geometry = torch.from_numpy(source.geometry).to(device).float()
        self.characters = torch.from_numpy(np.repeat(np.arange(len(COPIES)), COPIES)).to(device)
        shares = np.array([share for share, _ in atlas.SCRIPTS.values()])
        self.shares = {}
        for held_out in (False, True):
            chosen = source.held_out == held_out
            counts = np.bincount(source.scripts[chosen], minlength=len(shares)).clip(1)
            self.shares[held_out] = torch.from_numpy(chosen * (shares / counts)[source.scripts]).to(device)

    def scenes(self, count: int, zoom: int, held_out: bool) -> Scenes:
        family, scale = self._choose(TRIED * count, zoom, held_out)
        hardest = self._ease(family, scale).argsort()[:count]
        family, scale = family[hardest], scale[hardest]
        side, geometry = FRAME * zoom, self.geometry[family]
        fine, cut = self._print(family, scale, side)
        coverage = _through_optics(
            fine, uniform(0.35, 1.15, scale, count) * (1 + sometimes(0.1, scale, count))
        )
        scans, chances = _scan(coverage, self.characters)
        anchors = (geometry[..., 2:4] - geometry[..., :2]) * scale[:, None, None] + side / 2
        kept = scans * (torch.arange(side, device=scale.device) < cut[:, None, None, None])
        pieces = _piece_at(kept, anchors[:, self.characters], zoom)
        return Scenes(scans, pieces, self.characters, chances, geometry[:, 0, 5] * scale)

    def _choose(self, count: int, zoom: int, held_out: bool) -> tuple[Tensor, Tensor]:
        """Return (scenes, family) pieces, and the pixels of the scan for each pixel of their masters."""
        sides = self.geometry[:, 4]
        lowest = (LARGEST_PIECE * (zoom - 1) / sides).clamp(min=SMALLEST_EM / EM)
        highest = (LARGEST_PIECE * zoom / sides).clamp(max=(LARGEST_EM if zoom > 1 else 90) / EM)
        totals = (self.shares[held_out] * (highest > lowest)).cumsum(0)
        first = torch.searchsorted(totals, uniform(0, 1, sides, count).double() * totals[-1]).clamp(
            max=len(sides) - 1
        )
        share = uniform(0, 1, sides, count) ** 0.8
        scale = lowest[first] ** (1 - share) * highest[first] ** share
        ranks = torch.stack(
            [
                uniform(0, 1.3, sides, count),
                uniform(1, atlas.RIVALS_OF_PIECE, sides, count),
                uniform(atlas.RIVALS_OF_PIECE, self.rivals.shape[1] - 0.01, sides, count),
            ],
            dim=1,
        )
        family = torch.cat([first[:, None], self.rivals[first].gather(1, ranks.long())], dim=1)
        order = (uniform(0, 1.6, sides, count, 4) + torch.arange(4, device=sides.device) * 0.4).argsort(1)
        return family.gather(1, order), scale

    def _ease(self, family: Tensor, scale: Tensor) -> Tensor:
        """Rank families by the nearest rival that differs at all, in the worst 3 x 3 window on the piece."""
        geometry = self.geometry[family]
        reach = geometry[:, 0, 4].view(-1, 1, 1, 1) / 2 + 2 / scale.view(-1, 1, 1, 1)
        steps = (torch.arange(FRAME, device=scale.device) - FRAME / 2) / scale.view(-1, 1, 1, 1)
        steps = steps * (reach * scale.view(-1, 1, 1, 1) / 20).clamp(min=1)
        y, x = torch.broadcast_tensors(steps.transpose(2, 3), steps)
        drawn = self._sample(self.owners[family], y + geometry[..., :1, None], x + geometry[..., 1:2, None])
        near = (y.abs() < reach) & (x.abs() < reach)
        peaks = functional.avg_pool2d((drawn[:, 1:] - drawn[:, :1]) * near, 3, 1).abs().amax((2, 3))
        ease = torch.where(peaks > 0.12, peaks, 0.7).amin(1) + uniform(0, 0.25, scale, len(scale))
        ease = ease - 0.02 * (geometry[:, 0, 4] * scale).clamp(max=22)  # or nearly all would be tiny marks
        return ease - sometimes(0.06, scale, len(scale)).float()

    def _print(self, family: Tensor, scale: Tensor, side: int) -> tuple[Tensor, Tensor]:
        """Draw each family with its pieces centred, some of them touching a next letter.

        Also returns the column at which the restorer cuts that letter off, if it does.
        """
        count, geometry = len(family), self.geometry[family]
        steps = (torch.arange(side * STEPS, device=scale.device) - side * STEPS / 2) / STEPS
        y, x = steps[:, None] / scale.view(-1, 1, 1, 1), steps / scale.view(-1, 1, 1, 1)
        skew, stretch = uniform(-0.02, 0.02, scale, count, 1, 1, 1), uniform(0.9, 1.12, scale, count, 1, 1, 1)
        y, x = y + skew * x, x * stretch - skew * y
        own = self._sample(self.owners[family], y + geometry[..., :1, None], x + geometry[..., 1:2, None])

        touching = sometimes(0.12, scale, count)
        neighbour = (family[:, 0] + uniform(1, 30, scale, count).long()).clamp(max=len(self.owners) - 1)
        edge = (SIDE + geometry[:, 0, 5]) / 2 - geometry[:, 0, 1] + uniform(-2, 5, scale, count)
        start = ((SIDE - self.geometry[neighbour, 5]) / 2 - edge).view(-1, 1, 1, 1)
        beside = self._sample(self.owners[neighbour][:, None], y + SIDE / 2, x + start)
        cut = edge * scale / stretch.flatten() + side / 2
        cut = torch.where(touching & sometimes(0.6, scale, count), cut, side)
        return torch.maximum(own, beside * touching.view(-1, 1, 1, 1)), cut

    def _sample(self, owners: Tensor, y: Tensor, x: Tensor) -> Tensor:
        bits = torch.arange(7, -1, -1, device=owners.device, dtype=torch.uint8)
        masters = (self.masters[owners.flatten()][..., None] >> bits & 1).flatten(2).float()
        for axis in (1, 2):
            masters = (masters + masters.roll(1, axis) + masters.roll(-1, axis)) / 3
        grid = (torch.stack([x, y], dim=-1).flatten(0, 1) + 0.5) * (2 / SIDE) - 1
        return functional.grid_sample(masters[:, None], grid, align_corners=False)[:, 0].unflatten(
            0, owners.shape
        )


def _through_optics(fine: Tensor, blur: Tensor) -> Tensor:
    """Blur by each scene's Gaussian, in pixels, and return (scenes, family, phases, side, side)."""
    places = torch.arange(fine.shape[-1], device=fine.device)
    spread = (blur * STEPS).view(-1, 1, 1, 1)
    kernel = torch.exp(-(((places - places[:, None]) / spread) ** 2) / 2) / (spread * math.sqrt(2 * math.pi))
    return functional.pixel_unshuffle(kernel @ fine @ kernel, STEPS).unflatten(1, (len(COPIES), -1))


def _scan(coverage: Tensor, characters: Tensor) -> tuple[Tensor, Tensor]:
    """Threshold noisy copies. Worn print also varies in weight from copy to copy and along a stroke."""
    count, side, copies = len(coverage), coverage.shape[-1], len(characters)

    def each_scene(low: float, high: float, share: float = 1.0) -> Tensor:
        return uniform(low, high, coverage, count, 1, 1, 1) * sometimes(share, coverage, count, 1, 1, 1)

    def field(cells: int) -> Tensor:
        coarse = torch.randn(count, copies, cells, cells, device=coverage.device)
        return coarse if cells == side else functional.interpolate(coarse, (side, side), mode="bilinear")

    phases = uniform(0, STEPS**2 - 0.001, coverage, count, copies).long()
    seen = coverage[torch.arange(count, device=coverage.device)[:, None], characters, phases]
    threshold, noise, worn = each_scene(0.27, 0.58), each_scene(0.015, 0.125), each_scene(1, 1, 0.4)
    grain, blotches, weight = each_scene(0, 0.12, 0.4), worn * each_scene(0, 0.16), worn * each_scene(0, 0.07)
    printing = grain * field(side // 2) + blotches * field(side // 5) + weight * field(1)
    scans = seen + printing * (4 * seen).clamp(max=1) + noise * field(side) > threshold
    spread = (noise**2 + 0.5 * (grain**2 + blotches**2) + 2 * weight**2).sqrt()
    chances = torch.special.ndtr((coverage - threshold[..., None]) / spread[..., None])
    return scans.float(), chances.clamp(SUREST_PIXEL, 1 - SUREST_PIXEL)


def _piece_at(scans: Tensor, anchors: Tensor, zoom: int) -> Tensor:
    """Flood the ink that is connected to the pixel nearest each anchor (y, x), a row to a word."""
    ink = functional.max_pool2d(scans, zoom) if zoom > 1 else scans
    places = torch.arange(FRAME, device=scans.device)
    offsets = (places - anchors[..., None] / zoom) ** 2
    solid = ink * functional.avg_pool2d(ink, 3, 1, 1) > 0.15
    seed = (offsets[..., 0, :, None] + offsets[..., 1, None, :] + 1e4 * ~solid).flatten(2).argmin(2)
    rows = (ink.long() << places).sum(3)
    filled = (places == seed[..., None] // FRAME).long() << seed[..., None] % FRAME
    for _ in range(2 * LARGEST_PIECE):
        filled = filled | filled << 1 | filled >> 1
        filled = (filled | filled.roll(1, 2) | filled.roll(-1, 2)) & rows
    return scans * functional.interpolate((filled[..., None] >> places & 1).float(), scale_factor=zoom)
