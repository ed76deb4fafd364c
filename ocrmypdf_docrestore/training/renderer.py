"""Render a batch of photos, as a network would be shown them, with the truth about each.

No photo is made first and cropped afterwards. Each pixel of a view is traced straight to the page.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ocrmypdf_docrestore.dewarp.views import BEND_BLUR, VIEW_MARGIN, Source, Subject
from ocrmypdf_docrestore.dewarp.warp import INVERSE_DAMPING, INVERSE_STEPS
from ocrmypdf_docrestore.training import fields, lighting
from ocrmypdf_docrestore.training.canvas import REACH
from ocrmypdf_docrestore.training.fields import Dice, projected, read, read_lattice
from ocrmypdf_docrestore.training.pages import WHITE
from ocrmypdf_docrestore.training.scenes import BEND_SIDE
from ocrmypdf_docrestore.training.stock import Parts

GRID_POINTS = 64  # a side of the true backward map
TRACE_STEP = 3  # pixels between exactly traced rays
SIDEWAYS = 5  # One view in so many lies on its side.


class Framing(NamedTuple):
    """The map from the page to a view: p -> homography(p + bend(p))."""

    homography: Tensor
    bend: Tensor
    cropped: Tensor  # whether each view is cropped to its page, or is the whole photo


class Batch(NamedTuple):
    view: Tensor  # red, green, blue and presence
    grid: Tensor  # the backward map, in the view's unit square
    shape: Tensor  # the 3-D point that each pixel shows
    page: Tensor  # the mask of the wanted page
    paper: Tensor  # the mask of all paper that must be kept
    colour: Tensor  # what each pixel would be in even white light
    shading: Tensor
    subject: Tensor
    source: Tensor
    cropped: Tensor


def whole_frame(parts: Parts) -> Framing:
    return Framing(parts["homography"], parts["bend"], torch.zeros_like(parts["source"], dtype=torch.bool))


def _cropping(dice: Dice, error: Tensor, margins: Tensor) -> Tensor:
    """A homography that leaves margins (left, top, right, bottom) around the unit square, give or take."""
    same = torch.eye(3, device=dice.device).expand(dice.count, 3, 3)
    centred, placed = same.clone(), same.clone()
    centred[:, :2, 2] = -0.5
    start, span = margins[:, :2, 0, 0], 1 + margins[:, :2, 0, 0] + margins[:, 2:, 0, 0]
    placed[:, 0, 0], placed[:, 1, 1], placed[:, :2, 2] = 1 / span[:, 0], 1 / span[:, 1], (start + 0.5) / span
    slip = dice.normal(error, 9).view(-1, 3, 3)
    slip[:, 2, :2] *= 2
    slip[:, :2, 2] /= 2
    slip[:, 2, 2] = 0
    return placed @ (same + slip) @ centred


def rough_crop(parts: Parts) -> Framing:
    """The whole photo, or what an imperfect earlier pass would choose: a box, a plane, or a flatter page."""
    bend, dice = parts["bend"], Dice(parts["bend"])
    kind = dice.uniform(0, 1)
    cropped, boxed, unbent = (kind > 0.2).flatten(), kind < 0.42, (kind > 0.68).float()
    error = 0.004 * (dice.uniform(0, 2.6) - 0.6 * unbent).exp()
    crop = _cropping(dice, error, VIEW_MARGIN + boxed * dice.chance(0.2) * dice.uniform(0, 1, 4) ** 3 * 0.2)
    broad = fields.blurred(bend, BEND_BLUR * BEND_SIDE / (1 + 2 * REACH))
    wobble = (dice.noise(6, bend.shape[2:], 2) + 0.4 * dice.noise(14, bend.shape[2:], 2)) * error.clamp(
        max=0.02
    )
    undone = broad * (1 - 0.5 * dice.uniform(0, 1) ** 2) + 0.6 * wobble
    homography = torch.where(boxed[:, 0], crop @ parts["box"] @ parts["homography"], crop)
    homography = torch.where(cropped[:, None, None], homography, parts["homography"])
    return Framing(homography, bend - unbent * undone, cropped)


def flat_crop(parts: Parts) -> Framing:
    """Views of flattened pages, some of them widened to hold a note."""
    bend, dice = parts["bend"], Dice(parts["bend"])
    margins = VIEW_MARGIN + dice.chance(0.3) * dice.uniform(0, 1, 4) ** 3 * 0.3
    left = (bend - fields.blurred(bend, 2)) + 0.3 * dice.uniform(0, 1) ** 4 * bend
    crop = _cropping(dice, dice.uniform(0, 0.008), margins)
    return Framing(crop, left, torch.ones_like(parts["source"], dtype=torch.bool))


def _trace(parts: Parts, framing: Framing, size: tuple[int, int]) -> tuple[Tensor, ...]:
    """For each pixel of the view: its place on the page, in the page's plane, and in the photo."""
    centres = fields.pixel_centres((size[0] // TRACE_STEP, size[1] // TRACE_STEP), framing.bend)
    target = projected(fields.adjugate(framing.homography), centres).clamp(-9, 9)
    places = target
    for _ in range(INVERSE_STEPS):
        places = places + INVERSE_DAMPING * (target - places - read_lattice(framing.bend, places, REACH))
    plane = places + read_lattice(parts["bend"], places, REACH)
    traced = torch.cat([places, plane, projected(parts["homography"], plane)], dim=1)
    return F.interpolate(traced, size=size, mode="bilinear").split(2, dim=1)


def _within(window: Tensor, places: Tensor) -> Tensor:
    return window[:, 0, :, None, None] + places * window[:, 1, :, None, None]


def _inside(points: Tensor) -> Tensor:
    """How much of each pixel lies in the unit square."""
    return ((0.5 - (points - 0.5).abs().amax(1, keepdim=True)) * points.shape[-1] + 0.5).clamp(0, 1)


def _ground_points(dice: Dice, photo: Tensor, aspect: Tensor) -> Tensor:
    """Places on a square image that lies under the whole photo, at some scale and offset."""
    sides = torch.cat([aspect, torch.ones_like(aspect)], dim=1) / aspect.sqrt()
    return (photo - 0.5) * sides * dice.uniform(0.5, 1.1) * (2 * dice.chance(0.5) - 1) + dice.uniform(
        0.35, 0.65, 2
    )


def _lid(dice: Dice) -> Tensor:
    """A scanner's white, black, grey or coloured background."""
    kind = dice.uniform(0, 1)
    dark = torch.where(kind < 0.75, dice.uniform(0, 0.2), dice.uniform(0.3, 0.9))
    level = torch.where(kind < 0.45, dice.uniform(0.88, 1), dark)
    return level * (1 - dice.uniform(0, 1, 3) * (0.03 + 0.6 * dice.chance(0.08)))


def _drop_shadow(dice: Dice, cover: Tensor, scanned: Tensor) -> Tensor:
    """The light left on the desk beside a sheet, which lifts off it here and there."""
    size, small = cover.shape[2:], F.avg_pool2d(cover, 4)
    soft = torch.lerp(small, fields.blurred(small, 2), dice.uniform(0, 1) * (1 - scanned))
    move = dice.normal(0.008, 2) * (1 + 0.6 * dice.noise(5, size)) * (1 - 0.7 * scanned)
    depth = (dice.uniform(0.05, 0.7) + 0.2 * dice.noise(4, size)).clamp(0.02, 0.85)
    return 1 - depth * read(soft, fields.pixel_centres(size, cover) + move)


def render(parts: Parts, framing: Framing, size: tuple[int, int]) -> Batch:
    """Views of (height, width) pixels."""
    dice = Dice(framing.bend)
    scanned, empty = (
        (parts["source"] == kind.value).float().view(-1, 1, 1, 1)
        for kind in (Source.SCANNER, Source.NO_DOCUMENT)
    )
    sheet_aspect, photo_aspect = parts["aspects"][..., None, None].split(1, dim=1)
    places, plane, photo = _trace(parts, framing, size)
    on_canvas, canvas = _within(parts["on_canvas"], places), parts["canvas"].float()
    own, other = (
        read(image, (points + REACH) / (1 + 2 * REACH), "zeros") * (1 - empty) / 255
        for image, points in (
            (canvas, on_canvas),
            (canvas.roll(1, 0), fields.affine(parts["neighbour"], plane)),
        )
    )
    layers = own + other * (1 - own[:, 3:4])
    cover, paper = layers[:, 3:4], layers[:, 4:]

    ground = _ground_points(dice, photo, photo_aspect)
    desk, picture = (read(parts[name].float(), ground, "reflection") / 255 for name in ("desk", "picture"))
    desk = torch.lerp(torch.lerp(desk, picture, empty * dice.chance(0.7)), _lid(dice), scanned)
    colour = layers[:, :3] + desk * (1 - cover)
    colour = WHITE * (colour / WHITE + 1e-4) ** dice.uniform(0.75, 1.3)

    lit = lighting.relief_light(parts["relief"], sheet_aspect)
    on_sheet = read_lattice(lit, _within(parts["on_sheet"], places))
    creased = dice.chance(0.3) * (1 - scanned)  # The sheet lies on cloth or on other crumpled paper.
    on_desk = torch.lerp(torch.ones_like(on_sheet), read(lit.roll(1, 0), ground, "reflection"), creased)
    received = torch.lerp(on_desk * _drop_shadow(dice, cover, scanned), on_sheet, own[:, 3:4])
    height = read_lattice(parts["relief"], _within(parts["on_sheet"], places)) * own[:, 3:4]
    shadow = read(
        parts["shadow"].float(), _ground_points(dice, photo, photo_aspect) + dice.normal(0.8, 2) * height
    )
    shading = lighting.shading(received, shadow / 255, paper, scanned)

    grey = dice.chance(0.04) + scanned * dice.chance(0.3) > 0
    colour, shading = (torch.where(grey, image.mean(1, keepdim=True), image) for image in (colour, shading))
    present = _inside(photo)
    view = torch.cat([lighting.exposed(colour * shading, received, scanned) * present, present], dim=1)
    points = fields.lattice(GRID_POINTS, view).expand(dice.count, -1, -1, -1)
    return Batch(
        view,
        projected(framing.homography, points + read_lattice(framing.bend, points, REACH)),
        read_lattice(parts["shape"], F.adaptive_avg_pool2d(places, GRID_POINTS)),
        _inside(on_canvas) * present * (1 - empty),
        paper * present,
        colour,
        shading.clamp(max=1 / WHITE),  # Brighter paper is clipped, and so looks no brighter.
        parts["subject"],
        parts["source"],
        framing.cropped,
    )


def reoriented(batch: Batch, mirrored: tuple[int, ...]) -> Batch:
    """Lay some views on their side, and mirror all along the given axes (0 for x, 1 for y)."""
    count = len(batch.view) // SIDEWAYS
    changed = {}
    for name, part in batch._asdict().items():
        if part.ndim == 4:
            turned = part[:count].transpose(2, 3)
            if name in ("grid", "shape"):
                turned = torch.cat([turned[:, 1:2], turned[:, :1], turned[:, 2:]], dim=1)
            changed[name] = torch.cat([turned, part[count:]]).flip([3 - axis for axis in mirrored])
    for axis in mirrored:
        changed["grid"][:, axis] = 1 - changed["grid"][:, axis]
        changed["shape"][:, axis] *= -1
    subject = batch.subject.clone()
    subject[:count] = torch.where(
        subject[:count] == Subject.SIDE_BY_SIDE, Subject.ONE_ABOVE_OTHER, subject[:count]
    )
    return batch._replace(subject=subject, **changed)
