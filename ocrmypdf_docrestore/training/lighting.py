"""Lamps, shadows, and what a camera or a scanner does to a scene."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ocrmypdf_docrestore.training.fields import Dice, lattice, read_lattice

GAMMA = 2.2  # Light adds up in linear units, and pixels hold this root of it.
SHADOW_STEPS = (0.008, 0.02, 0.045, 0.09)  # sheet heights towards the lamp, at which a ridge may hide it


def _direction(dice: Dice) -> Tensor:
    bearing, zenith = dice.uniform(0, 2 * torch.pi), dice.uniform(0.25, 1.3)
    return torch.cat([bearing.cos() * zenith.sin(), bearing.sin() * zenith.sin(), zenith.cos()], dim=1)


def relief_light(relief: Tensor, aspect: Tensor) -> Tensor:
    """What each point of a sheet gets from the main lamp, a second lamp and the room; 1 if it is level."""
    dice, side = Dice(relief), relief.shape[-1]
    padded = F.pad(relief, (0, 1, 0, 1), mode="reflect")
    along, down = padded.diff(dim=3)[:, :, :-1] / aspect, padded.diff(dim=2)[..., :-1]
    slopes = F.pad(torch.cat([along, down], dim=1)[..., :-1, :-1], (0, 1, 0, 1), mode="replicate") * (
        side - 1
    )
    normals = F.normalize(torch.cat([-slopes, torch.ones_like(relief)], dim=1), dim=1)
    lamps = _direction(dice), _direction(dice)
    main, second = ((normals * lamp).sum(1, keepdim=True).clamp(min=0) / lamp[:, 2:] for lamp in lamps)
    towards = lamps[0] / lamps[0][:, :2].norm(dim=1, keepdim=True)
    stride, softness = torch.cat([towards[:, :1] / aspect, towards[:, 1:2]], dim=1), dice.uniform(0.05, 0.5)
    for step in SHADOW_STEPS:
        rise = (read_lattice(relief, lattice(side, relief) + step * stride) - relief) / step
        main = main * (1 - ((rise - towards[:, 2:]) / softness).clamp(0, 1))
    level = F.interpolate(F.avg_pool2d(relief, 16), size=(side, side), mode="bilinear")
    room = (0.3 + 0.7 * normals[:, 2:]) * ((relief - level).clamp(max=0) * dice.uniform(0, 40)).exp()
    return torch.cat([main, second, room], dim=1)


def _lamp_colours(dice: Dice, scanned: Tensor) -> list[Tensor]:
    """The linear RGB power of the main lamp, the second lamp and the room."""
    warmth = torch.linspace(1, -1, 3, device=dice.device).view(1, 3, 1, 1)
    balance = dice.normal(0.16) * warmth + dice.normal(0.05, 3)
    daylight = dice.chance(0.35) * dice.uniform(0, 0.55) * warmth  # The sun is yellow and its shadows blue.
    vivid = dice.chance(0.16)
    stage = vivid * -7 * dice.uniform(0, 1, 3) ** 2 * dice.uniform(0.2, 1)
    tints = (
        stage + daylight / 2,
        stage * dice.uniform(0, 1) + dice.normal(0.1 + 0.7 * vivid, 3),
        stage - daylight,
    )
    main = torch.lerp(dice.uniform(0.15, 0.94), dice.uniform(0, 0.5), scanned)
    second = (1 - main) * dice.uniform(0, 0.7)
    colours = [(balance + tint) * (1 - 0.9 * scanned) for tint in tints]
    return [
        (colour - colour.amax(1, keepdim=True)).exp() * power
        for colour, power in zip(colours, (main, second, 1 - main - second), strict=True)
    ]


def shading(received: Tensor, shadow: Tensor, paper: Tensor, scanned: Tensor) -> Tensor:
    """The factor by which light and exposure multiply each pixel's own colour.

    `received` is `relief_light` at each pixel, `shadow` hides the main lamp, and `paper` sets the exposure.
    """
    dice, size = Dice(received), received.shape[2:]
    unevenness = torch.lerp(dice.uniform(0.04, 0.4), dice.uniform(0, 0.03), scanned)
    received = received * (unevenness * dice.noise(3, size, 3)).exp()
    main, second, room = _lamp_colours(dice, scanned)
    lit = 1 - shadow * dice.chance(0.5) * (1 - scanned)
    light = main * received[:, :1] * lit + second * received[:, 1:2] + room * received[:, 2:]
    light = (light + 1e-4) ** (1 / GAMMA)
    weight = paper[..., ::4, ::4] + 0.02
    bright = (light[..., ::4, ::4].amax(1, keepdim=True) ** 6 * weight).mean((2, 3), keepdim=True)
    bright = (bright / weight.mean((2, 3), keepdim=True)) ** (1 / 6)
    return (
        light / bright * torch.lerp(1.03 - 0.5 * dice.uniform(0, 1) ** 1.4, dice.uniform(0.84, 1.12), scanned)
    )


def exposed(scene: Tensor, received: Tensor, scanned: Tensor) -> Tensor:
    """Add glare, blur or sharpening, and noise."""
    dice, size = Dice(scene), scene.shape[2:]
    lobe = (dice.noise(4, size) + received[:, :1] - 1.6).clamp(0, 1.5) ** 2
    glare = (dice.chance(0.2) * dice.uniform(0, 0.35) * lobe + 0.12 * dice.uniform(0, 1) ** 4) * (1 - scanned)
    scene = scene + glare * (scene.amax(1, keepdim=True).clamp(min=0.8) - scene)
    soft = F.avg_pool2d(F.pad(scene, (1, 1, 1, 1), mode="replicate"), 3, 1)
    scene = scene + dice.uniform(-0.5, 0.9) * (soft - scene)
    scene = scene + torch.randn_like(scene[:, :1]) * 0.014 * dice.uniform(0, 1) ** 2
    return (scene.clamp(0, 1) * 255).round() / 255
