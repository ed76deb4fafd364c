"""Change scanned glyphs as the restorer would, and label each change by what it does to their reading.

A glyph is moved onto an entry of its own class, of a look-alike's or of a mixed one, or loses scattered
pixels. The label is not whether the class was right, but whether a reader who knows the font and the
scanner now leans to another character. So a harmless change of an l is told from one that makes it an I.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ocrmypdf_docrestore.training.judge.network import WINDOW
from ocrmypdf_docrestore.training.judge.scenes import COPIES, LARGEST_PIECE, Scenes, sometimes, uniform

SHARPENING = 0.17
"""As in the restorer's templates."""
CLEAR = 6.0
"""Nats by which a reading must lead to be clear."""
LOST_LEAD, DOUBTFUL = 8.0, 2.0
"""A change does harm if the right reading loses the first number of nats against a rival, and either keeps
fewer than the second or loses them to a class that is mostly another character."""


class Examples(NamedTuple):
    planes: Tensor
    facts: Tensor
    """The two inputs of the network."""
    usable: Tensor
    """Whether anything changed, in a piece that fits the window. A move into a wrong class that happens to
    do no harm is no example of either kind."""
    harmful: Tensor
    swapped: Tensor
    """Whether it was clearly one character and is clearly another."""
    own_class: Tensor
    """Whether its class holds copies of its own character alone."""


def examples(scenes: Scenes, zoom: int) -> Examples:
    before = scenes.pieces
    centres = _centroids(before) - (before.shape[-1] - 1) / 2
    centred = _shifted(before, -centres)
    members = _members(scenes.characters, centred)
    sizes = members.sum(2)
    means = ((members / sizes[..., None]) @ centred.flatten(2)).view_as(before)
    chance = _shifted(means, centres)
    after = _changed(before, _entries(before, centres, means, members), chance, zoom)
    rest = scenes.scans - before

    scores = scenes.read(torch.cat([scenes.scans, torch.maximum(rest, after)], dim=1))
    truth = scenes.characters.repeat(2).expand(len(before), -1)
    was, now = (scores.gather(2, truth[..., None]) - scores).chunk(2, dim=1)
    strangers = (members * (scenes.characters != scenes.characters[:, None])).sum(2)
    harmful = ((was - now > LOST_LEAD) & ((now < DOUBTFUL) | (strangers > sizes / 2)[..., None])).any(2)
    swapped = ((was > CLEAR) & (now < -CLEAR)).any(2)

    first, end = _boxes(before)
    fits = ((end - first).amax(2) <= LARGEST_PIECE * zoom) & ((end - first).amin(2) > 0)
    planes = windows(before, after, chance, torch.maximum(rest, _neighbours(scenes)), zoom)
    noise = _noise(before, centred, centres) * uniform(-0.35, 0.35, before, *sizes.shape).exp()
    return Examples(
        planes,
        facts(sizes, noise, zoom).flatten(0, 1),
        (fits & (after != before).flatten(2).any(2) & (harmful | (strangers <= sizes / 2))).flatten(),
        harmful.flatten(),
        swapped.flatten(),
        (strangers == 0).flatten(),
    )


def windows(before: Tensor, after: Tensor, chance: Tensor, others: Tensor, zoom: int) -> Tensor:
    """Return (n, 4, WINDOW, WINDOW) around each glyph's box, from four (scenes, copies, side, side)."""
    first, end = _boxes(before)
    corners = (first + end - WINDOW * zoom).flatten(0, 1) // 2
    planes = torch.stack([chance, before - chance, after - before, others], dim=2).flatten(0, 1)
    for axis in (2, 3):
        places = corners[:, axis - 2, None] + torch.arange(WINDOW * zoom, device=before.device)
        places = places[:, None, :, None] if axis == 2 else places[:, None, None, :]
        shape = [*planes.shape[:axis], WINDOW * zoom, *planes.shape[axis + 1 :]]
        inside = (places >= 0) & (places < before.shape[-1])
        planes = planes.gather(axis, (places * inside).expand(shape)) * inside
    return functional.avg_pool2d(planes, zoom)


def facts(sizes: Tensor, noise: Tensor, zoom: int) -> Tensor:
    """The size of each glyph's class, the noise of its document and the zoom, as the network takes them."""
    return torch.stack([sizes, noise, torch.full_like(sizes, zoom)], dim=-1)


def _rivals(own: Tensor, centred: Tensor) -> Tensor:
    """Give each scan a character whose piece is near its own, but differs by more than noise explains."""
    count, copies = centred.shape[:2]
    groups = centred.flatten(2).split(list(COPIES), dim=1)
    means = torch.stack([group.mean(1) for group in groups], dim=1)
    squares = torch.stack([group.square().mean(1).sum(1) for group in groups], dim=1)
    errors = (squares - means.square().sum(2)) / (squares.new_tensor(COPIES) - 1)
    gaps = ((means[:, None] - means[:, :, None]) ** 2).sum(3)
    gaps = torch.where(gaps > 2 * (errors[:, None] + errors[:, :, None]), gaps, 1e6)
    return (gaps[:, own] * uniform(0.3, 1, centred, count, copies, len(COPIES))).argmin(2)


def _members(own: Tensor, like: Tensor) -> Tensor:
    """Return (scenes, copies, copies): 1 where a scan is in the class that another is compared with."""
    count, copies = like.shape[:2]
    rival = _rivals(own, like)
    wanted = torch.where(sometimes(0.55, like, count, copies), own, rival)
    share = uniform(-3.2, 3.5, like, count, copies, 1).exp()
    mixed = uniform(0, 1.3, like, count, copies, 1) * sometimes(0.3, like, count, copies, 1)
    draws = uniform(0, 1, like, count, copies, copies)
    members = (own == wanted[..., None]) & (draws < share)
    members |= (own == own[:, None]) & (draws < mixed * share.clamp(max=1))
    itself = torch.eye(copies, dtype=torch.bool, device=like.device)
    members &= ~itself
    included = sometimes(0.65, like, count, copies, 1) | ~members.any(2, keepdim=True)
    return (members | itself & included).float()


def _entries(before: Tensor, centres: Tensor, means: Tensor, members: Tensor) -> Tensor:
    """Render each class up to half a pixel off the glyph's phase, seldom a whole one; or take a member."""
    count, copies = before.shape[:2]
    sharp = (1 + 4 * SHARPENING) * means - SHARPENING * _beside(means)
    error = uniform(-0.55, 0.55, before, count, copies, 2) * uniform(
        0.2, 1.6, before, count, copies, 1
    ).clamp(max=1)
    error = error * (1 + sometimes(0.1, before, count, copies, 2))
    rendered = _shifted(sharp, centres + error) > 0.5
    chosen = (members * uniform(0.1, 1, before, count, copies, copies)).argmax(2)
    scene = torch.arange(count, device=before.device)[:, None]
    member = _shifted(before[scene, chosen], (centres - centres[scene, chosen]).round()) > 0.5
    return torch.where(sometimes(0.2, before, count, copies, 1, 1), member, rendered).float()


def _changed(before: Tensor, entries: Tensor, chance: Tensor, zoom: int) -> Tensor:
    """Move each glyph as near to its entry as the bound allows, or only flip pixels that stand out."""
    count, copies = before.shape[:2]
    radius = min(zoom, 2)
    outer, inner = _grown(before, radius), 1 - _grown(1 - before, radius)
    moved = torch.maximum(entries * outer, inner)
    moved = torch.maximum(moved, before * (1 - _grown(entries, radius)))

    exposed = (_beside(before) - 4 * before).abs()
    guided = sometimes(0.6, before, count, copies, 1, 1)
    wanted = torch.where(guided, (exposed >= 2) & ((chance > 0.5) != (before > 0)), exposed >= 3)
    priority = wanted * uniform(0.1, 1, before, *before.shape)
    flips = wanted & (priority == _grown(priority, 1))
    return torch.where(sometimes(0.15, before, count, copies, 1, 1), (before - flips.float()).abs(), moved)


def _noise(before: Tensor, centred: Tensor, centres: Tensor) -> Tensor:
    """For each scene, the median depth of the pixels on the wrong side of a pure class's edge, by outline."""
    pure = slice(COPIES[0])
    glyphs = before[:, pure]
    chance = _shifted(centred[:, pure].mean(1, keepdim=True).expand_as(glyphs), centres[:, pure])
    depths = ((glyphs - chance).abs() - 0.5).clamp(min=0).sum((2, 3))
    outlines = (glyphs * (4 - _beside(glyphs))).sum((2, 3)).clamp(min=1)
    return (depths / outlines).sort(1).values[:, COPIES[0] // 2, None]


def _neighbours(scenes: Scenes) -> Tensor:
    """Letters to the left and right, which tell the size of the text but do not change the reading."""
    scans = scenes.scans
    count, copies = scans.shape[:2]
    ink = torch.zeros_like(scans)
    for direction in (-1, 1):
        advance = scenes.widths[:, None] * uniform(0.8, 1.5, scans, count, copies) + 3
        advance = advance + uniform(0, 12, scans, count, copies) * sometimes(0.5, scans, count, copies)
        rise = uniform(-6, 6, scans, count, copies)
        letters = torch.where(sometimes(0.5, scans, count, 1, 1, 1), scans, scans.roll(direction, 0))
        shifted = _shifted(letters, torch.stack([rise, direction * advance], dim=2).round()) > 0.5
        ink = torch.maximum(ink, (shifted & sometimes(0.7, scans, count, copies, 1, 1)).float())
    return ink * (1 - _grown(scans, 1))


def turned(planes: Tensor) -> Tensor:
    """Turn or mirror a few windows, for pages that lie on their side and for scripts that are not drawn."""
    for other in (lambda p: p.transpose(2, 3), lambda p: p.flip(2), lambda p: p.flip(3)):
        planes = torch.where(sometimes(0.12, planes, len(planes), 1, 1, 1), other(planes), planes)
    return planes


def _centroids(images: Tensor) -> Tensor:
    places = torch.arange(images.shape[-1], device=images.device)
    profiles = torch.stack([images.sum(3), images.sum(2)], dim=2)
    return (profiles * places).sum(3) / profiles.sum(3).clamp(min=1)


def _boxes(images: Tensor) -> tuple[Tensor, Tensor]:
    """Return the first row and column of each image's ink, and those after its last."""
    side = images.shape[-1]
    places = torch.arange(side, device=images.device)
    inked = torch.stack([images.amax(3), images.amax(2)], dim=2) > 0
    return torch.where(inked, places, side).amin(3), torch.where(inked, places + 1, 0).amax(3)


def _shifted(images: Tensor, offsets: Tensor) -> Tensor:
    """Move each image by its (y, x) in pixels, with bilinear interpolation."""
    side = images.shape[-1]
    places = torch.arange(side, device=images.device)
    weights = (places[:, None] - places - offsets[..., None, None]).abs_().neg_().add_(1).clamp_(min=0)
    return weights[:, :, 0] @ images @ weights[:, :, 1].mT


def _grown(images: Tensor, radius: int) -> Tensor:
    for axis in (2, 3) * radius:
        images = torch.maximum(images, torch.maximum(images.roll(1, axis), images.roll(-1, axis)))
    return images


def _beside(images: Tensor) -> Tensor:
    """Sum the four neighbours of each pixel."""
    return images.roll(1, 2) + images.roll(-1, 2) + images.roll(1, 3) + images.roll(-1, 3)
