"""Layers that the networks share, and what the trainer asks of each network."""

from collections.abc import Callable
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ocrmypdf_docrestore.dewarp.views import VIEW_MARGIN, VIEW_SIDE, Subject
from ocrmypdf_docrestore.training import fields, renderer
from ocrmypdf_docrestore.training.renderer import Batch, Framing
from ocrmypdf_docrestore.training.stock import Parts

CONTROL_SIDE = 32  # points a side at which a grid is predicted
EXPORTED_GRID_SIDE = 128  # points, as in both papers
HEAD_WIDTH = 32  # channels for each head of attention
OFFSET_UNIT = 0.05  # of the view: a typical error of a crop, so that outputs near 1 are enough
ABSENT = 4.0  # log units below the mean, darker than any desk: what lies outside the photo
CONTRAST_GAIN = 12.0  # an edge of 10% brightness fills half the contrast channel's range


class Network(nn.Module):
    """`forward` takes views of `side` × `side` pixels and returns the tensors that `outputs` names."""

    side: int
    outputs: tuple[str, ...]
    sources: tuple[float, float, float]  # the chance of each `Source` in training
    framing: Callable[[Parts], Framing]

    def losses(self, batch: Batch, progress: Tensor) -> dict[str, Tensor]:
        """The weighted terms of the loss; `progress` is the share of the run that is done."""
        raise NotImplementedError

    def pictured(self, view: Tensor) -> Tensor:
        """What the network makes of some views, as RGB images of their size."""
        raise NotImplementedError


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


class Attention(nn.Module):
    """A transformer block, through which every place of a small map sees every other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.ask = nn.Sequential(nn.BatchNorm2d(width), nn.Conv2d(width, 3 * width, 1))
        self.answer = convolution(width, width, 1)[:2]
        self.mix = nn.Sequential(convolution(width, 2 * width, 1), convolution(2 * width, width, 1)[:2])
        for norm in (self.answer[1], self.mix[1][1]):  # type: ignore[index]
            nn.init.constant_(norm.weight, 0.2)

    def forward(self, features: Tensor) -> Tensor:
        count, width, rows, columns = features.shape
        heads = self.ask(features).permute(0, 2, 3, 1).reshape(count, rows * columns, 3, -1, HEAD_WIDTH)
        seen = F.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4).unbind(0))
        seen = seen.transpose(1, 2).reshape(count, rows, columns, width).permute(0, 3, 1, 2)
        features = features + self.answer(seen)
        return features + self.mix(features)


class FloatHead(nn.Conv2d):
    """A last layer at full precision, whose output starts at zero and is counted in `unit`."""

    def __init__(self, inputs: int, outputs: int = 2, unit: float = OFFSET_UNIT) -> None:
        super().__init__(inputs, outputs, 3, padding=1, padding_mode="replicate")
        self.unit = unit
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float()) * self.unit


def doubled(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)


def resized(grid: Tensor, side: int) -> Tensor:
    return F.interpolate(grid, size=(side, side), mode="bilinear", align_corners=True)


def expected_grid(side: int, like: Tensor) -> Tensor:
    """Where the sheet lies in a view that was cropped perfectly."""
    return (fields.lattice(side, like) + VIEW_MARGIN) / (1 + 2 * VIEW_MARGIN)


def with_coordinates(features: Tensor) -> Tensor:
    """Append each position's x and y (CoordConv)."""
    places = (expected_grid(features.shape[-1], features) * 4 - 2).to(features.dtype)
    return joined(features, places.expand(features.shape[0], -1, -1, -1))


def joined(*features: Tensor) -> Tensor:
    return torch.cat([part.contiguous(memory_format=torch.channels_last) for part in features], dim=1)


def read_at(features: Tensor, grid: Tensor) -> Tensor:
    """Features of a view, rearranged to lie where the grid says they belong on the page."""
    return fields.read(features.float(), grid.detach(), "zeros").to(features.dtype)


def normalised(view: Tensor) -> Tensor:
    """Log colour without the lamp's tint, and fine contrast that shows a white sheet's edge on white."""
    present = view[:, 3:]
    colour = torch.log(view[:, :3] + 0.06) * (2 * present)
    mean = colour.mean((2, 3), keepdim=True) / (present.mean((2, 3), keepdim=True) + 1e-3)
    colour = colour - (mean - ABSENT) * present - ABSENT
    grey = torch.log(view[:, :1] + view[:, 1:2] + view[:, 2:3] + 0.15) * CONTRAST_GAIN
    surround = F.interpolate(F.avg_pool2d(grey, 4), scale_factor=4.0, mode="bilinear")
    image = torch.cat([colour, torch.tanh(grey - surround)], dim=1)
    if torch.is_autocast_enabled(view.device.type):
        image = image.bfloat16()
    return image.contiguous(memory_format=torch.channels_last)


class UNet(nn.Module):
    """A residual U-Net that halves its features once for each further width.

    It also returns the logits of the subject, or without `subject` the mean of its coarsest features.
    """

    def __init__(self, widths: tuple[int, ...], *, attention: bool = False, subject: bool = True) -> None:
        super().__init__()
        pairs = list(pairwise(widths))
        self.down = nn.ModuleList(nn.Sequential(convolution(a, b, stride=2), Residual(b)) for a, b in pairs)
        self.bottom = Attention(widths[-1]) if attention else nn.Identity()
        self.narrow = nn.ModuleList(convolution(b, a, kernel=1) for a, b in reversed(pairs))
        self.up = nn.ModuleList(convolution(a, a) for a, _ in reversed(pairs))
        self.subject = nn.Linear(widths[-1], len(Subject)) if subject else nn.Identity()

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        skips = []
        for stage in self.down:
            skips.append(features)
            features = stage(features)
        features = self.bottom(features)
        subject = self.subject(features.mean((2, 3)))
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(doubled(narrow(features)) + skips.pop())
        return features, subject.float()


class Dewarper(Network):
    """A network that finds a page's backward map, its mask and its subject."""

    side = VIEW_SIDE
    outputs = ("grid", "mask", "subject")
    sources = (0.85, 0.05, 0.1)
    framing = staticmethod(renderer.rough_crop)

    def predict(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The grid, and the logits of the mask and of the subject."""
        raise NotImplementedError

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        grid, mask, subject = self.predict(view)
        return resized(grid, EXPORTED_GRID_SIDE), mask.sigmoid(), subject.softmax(dim=1)

    def pictured(self, view: Tensor) -> Tensor:
        return fields.read(view[:, :3], resized(self(view)[0], self.side))
