"""Batched operations on images and maps in torch. Points are (x, y) in the channel axis."""

import torch
import torch.nn.functional as F
from torch import Tensor


class Dice:
    """Random values for each sample of a batch, shaped to combine with its images."""

    def __init__(self, like: Tensor) -> None:
        self.count, self.device = len(like), like.device

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self.count, channels, 1, 1, device=self.device)

    def normal(self, spread: float | Tensor, channels: int = 1) -> Tensor:
        return spread * torch.randn(self.count, channels, 1, 1, device=self.device)

    def chance(self, share: float) -> Tensor:
        """1 for this share of the samples, and 0 for the rest."""
        return (self.uniform(0, 1) < share).float()

    def noise(self, cells: int, size: tuple[int, ...], channels: int = 1) -> Tensor:
        """Smooth noise of about unit spread."""
        coarse = torch.randn(self.count, channels, cells, cells, device=self.device)
        smooth = F.interpolate(coarse, size=(32, 32), mode="bicubic", align_corners=True)
        return F.interpolate(smooth, size=size, mode="bilinear", align_corners=True)


def lattice(side: int, like: Tensor, reach: float = 0) -> Tensor:
    """Even points over the unit square, corners included, and `reach` beyond it."""
    axis = torch.linspace(-reach, 1 + reach, side, device=like.device)
    return torch.stack(torch.meshgrid(axis, axis, indexing="xy"))[None]


def pixel_centres(size: tuple[int, ...], like: Tensor) -> Tensor:
    """The centre of each pixel of an image of (height, width), in its unit square."""
    axes = [(torch.arange(count, device=like.device) + 0.5) / count for count in size[::-1]]
    return torch.stack(torch.meshgrid(*axes, indexing="xy"))[None]


def read(image: Tensor, points: Tensor, beyond: str = "border") -> Tensor:
    """An image's values at points of its unit square."""
    return F.grid_sample(image, points.permute(0, 2, 3, 1) * 2 - 1, padding_mode=beyond, align_corners=False)


def read_lattice(values: Tensor, points: Tensor, reach: float = 0) -> Tensor:
    """The values, at any points, of a lattice that reaches so far beyond the unit square."""
    places = (points.permute(0, 2, 3, 1) * 2 - 1) / (1 + 2 * reach)
    return F.grid_sample(values, places, padding_mode="border", align_corners=True)


def affine(matrix: Tensor, points: Tensor) -> Tensor:
    columns = matrix[..., None, None]
    return columns[:, :, 0] * points[:, :1] + columns[:, :, 1] * points[:, 1:] + columns[:, :, 2]


def projected(homography: Tensor, points: Tensor) -> Tensor:
    """Points through a homography. What lies past its horizon goes far away."""
    mapped = affine(homography, points)
    return mapped[:, :2] / mapped[:, 2:].clamp(min=0.02)


def adjugate(homography: Tensor) -> Tensor:
    """The inverse homography, scaled so that the middle of the unit square has a depth of 1."""
    first, second, third = homography.unbind(2)
    pairs = ((second, third), (third, first), (first, second))
    inverse = torch.stack([torch.linalg.cross(*pair) for pair in pairs], dim=1)
    return inverse / (inverse[:, 2:, :1] / 2 + inverse[:, 2:, 1:2] / 2 + inverse[:, 2:, 2:])


def blurred(image: Tensor, radius: float) -> Tensor:
    """A Gaussian blur; the radius is in pixels."""
    reach = int(2.5 * radius) + 1
    kernel = torch.softmax(-((torch.arange(-reach, reach + 1, device=image.device) / radius) ** 2) / 2, 0)
    planes = F.pad(image.flatten(0, 1)[:, None], (reach,) * 4, mode="replicate")
    return F.conv2d(F.conv2d(planes, kernel.view(1, 1, 1, -1)), kernel.view(1, 1, -1, 1)).view(image.shape)
