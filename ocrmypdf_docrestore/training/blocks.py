"""Layers that both networks use."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ocrmypdf_docrestore.dewarp.views import VIEW_MARGIN, Subject

CONTROL_SIDE = 32  # points a side at which a grid is predicted; the exported grid is interpolated from them
MASK_SIDE = 128  # pixels
SHAPE_SIDE = 64  # pixels a side of DewarpNet's 3-D coordinates
OFFSET_UNIT = 0.05  # of the view: a typical error of a crop, so that outputs near 1 are enough
ABSENT = 4.0  # log units below the mean, darker than any desk: what lies outside the photo
CONTRAST_GAIN = 12.0  # an edge of 10% brightness fills half the contrast channel's range


class Prediction(NamedTuple):
    grid: Tensor  # batch × 2 × rows × columns, in the view's unit square
    mask: Tensor  # logits
    subject: Tensor  # logits


def convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    padding = (dilation * (kernel - 1) + 2 - stride) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.body = nn.Sequential(convolution(width, width, dilation=dilation), convolution(width, width)[:2])
        nn.init.constant_(self.body[1][1].weight, 0.3)  # type: ignore[index]

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(features + self.body(features), inplace=True)


class OffsetHead(nn.Conv2d):
    """Features to small moves of grid points, at full precision, starting from none."""

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs, 2, 3, padding=1, padding_mode="replicate")
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float()) * OFFSET_UNIT


def doubled(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)


def halved(image: Tensor) -> Tensor:
    """Average pooling, written out because torch's is slow on few channels."""
    rows = image[:, :, ::2] + image[:, :, 1::2]
    return (rows[..., ::2] + rows[..., 1::2]) / 4


def resized(grid: Tensor, side: int) -> Tensor:
    return F.interpolate(grid, size=(side, side), mode="bilinear", align_corners=True)


def expected_grid(side: int, like: Tensor) -> Tensor:
    """Where the sheet lies in a view that was cropped perfectly."""
    axis = (torch.linspace(0, 1, side, device=like.device) + VIEW_MARGIN) / (1 + 2 * VIEW_MARGIN)
    return torch.stack(torch.meshgrid(axis, axis, indexing="xy"))[None]


def with_coordinates(features: Tensor) -> Tensor:
    """Append each position's x and y (CoordConv)."""
    places = (expected_grid(features.shape[-1], features) * 4 - 2).to(features.dtype)
    return joined(features, places.expand(features.shape[0], -1, -1, -1))


def joined(*features: Tensor) -> Tensor:
    return torch.cat([part.contiguous(memory_format=torch.channels_last) for part in features], dim=1)


def read_at(features: Tensor, grid: Tensor) -> Tensor:
    """Features of a view, rearranged to lie where the grid says they belong on the page."""
    places = grid.permute(0, 2, 3, 1) * 2 - 1
    return F.grid_sample(features.float(), places, align_corners=False).to(features.dtype)


def normalised(view: Tensor) -> Tensor:
    """Log colour without the lamp's tint, and fine contrast that shows a white sheet's edge on white."""
    present = view[:, 3:]
    colour = torch.log(view[:, :3] + 0.06) * (2 * present)
    mean = colour.mean((2, 3), keepdim=True) / (present.mean((2, 3), keepdim=True) + 1e-3)
    colour = colour - (mean - ABSENT) * present - ABSENT
    grey = torch.log(view[:, :1] + view[:, 1:2] + view[:, 2:3] + 0.15) * CONTRAST_GAIN
    surround = F.interpolate(halved(halved(grey)), scale_factor=4.0, mode="bilinear")
    image = torch.cat([colour, torch.tanh(grey - surround)], dim=1)
    if torch.is_autocast_enabled(view.device.type):
        image = image.bfloat16()
    return image.contiguous(memory_format=torch.channels_last)


class UNet(nn.Module):
    """A residual U-Net from features at 32 × 32 down to 4 × 4 and back, which also names the subject."""

    def __init__(self, widths: tuple[int, int, int, int]) -> None:
        super().__init__()
        pairs = list(pairwise(widths))
        self.down = nn.ModuleList(nn.Sequential(convolution(a, b, stride=2), Residual(b)) for a, b in pairs)
        self.narrow = nn.ModuleList(convolution(b, a, kernel=1) for a, b in reversed(pairs))
        self.up = nn.ModuleList(convolution(a, a) for a, _ in reversed(pairs))
        self.subject = nn.Linear(widths[-1], len(Subject))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        skips = []
        for stage in self.down:
            skips.append(features)
            features = stage(features)
        subject = self.subject(features.mean((2, 3)))
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(doubled(narrow(features)) + skips.pop())
        return features, subject.float()
