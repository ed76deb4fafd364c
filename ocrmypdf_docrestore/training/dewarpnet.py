"""DewarpNet (Das et al., 2019): photo to 3-D coordinates, then coordinates to a backward map."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ocrmypdf_docrestore.dewarp.views import VIEW_MARGIN
from ocrmypdf_docrestore.training import blocks, fields, losses
from ocrmypdf_docrestore.training.blocks import convolution, joined
from ocrmypdf_docrestore.training.renderer import GRID_POINTS, Batch

JOINT_FROM = 0.2  # share of the run after which the two networks train together
SHAPE_WEIGHT = 5.0  # these four bring each term to about the size of the mask's loss
GRADIENT_WEIGHT = 30.0
GRID_WEIGHT = 20.0
CHECKERBOARD_WEIGHT = 0.3
SHAPE_UNIT = 0.1  # of the sheet: a typical departure from a flat, centred one


class DenseBlock(nn.Module):
    """Layers that each see all earlier outputs, then a transition to a fixed width."""

    def __init__(self, inputs: int, outputs: int, growth: int = 16, layers: int = 2) -> None:
        super().__init__()
        self.layers = nn.ModuleList(convolution(inputs + growth * n, growth) for n in range(layers))
        self.transition = convolution(inputs + growth * layers, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.layers:
            features = joined(features, layer(features))
        return self.transition(features)


def _level_sheet(like: Tensor) -> Tensor:
    """The coordinates that a perfectly cropped flat sheet would have."""
    places = (fields.pixel_centres((GRID_POINTS, GRID_POINTS), like) - 0.5) * (1 + 2 * VIEW_MARGIN)
    return torch.cat([places, torch.zeros_like(places[:, :1])], dim=1)


class ShapeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(4, 24, 6, 4), convolution(24, 46, stride=2))
        self.body = blocks.UNet((48, 64, 96, 128))
        self.mask = nn.Sequential(nn.Conv2d(48, 16, 1), nn.PixelShuffle(4))
        self.points = nn.Conv2d(48, 3, 3, padding=1)

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features, subject = self.body(blocks.with_coordinates(self.stem(blocks.normalised(view))))
        departure = F.interpolate(self.points(features).float(), scale_factor=2.0, mode="bilinear")
        return _level_sheet(view) + departure * SHAPE_UNIT, self.mask(features).float(), subject


class TextureMappingNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            convolution(6, 32, 6, 4),
            DenseBlock(32, 48),
            nn.AvgPool2d(2),
            DenseBlock(48, 96, growth=32, layers=3),
        )
        self.decoder = nn.Sequential(
            DenseBlock(96, 64, growth=32),
            nn.Upsample(scale_factor=2.0),
            DenseBlock(64, 48),
        )
        self.offsets = blocks.FloatHead(48)

    def forward(self, shape: Tensor, sheet: Tensor) -> Tensor:
        departure = (shape - _level_sheet(shape)) / SHAPE_UNIT * sheet
        moves = self.offsets(self.decoder(self.encoder(blocks.with_coordinates(joined(departure, sheet)))))
        return blocks.expected_grid(GRID_POINTS, moves) + blocks.resized(moves, GRID_POINTS)


class DewarpNet(blocks.Dewarper):
    def __init__(self) -> None:
        super().__init__()
        self.shape = ShapeNetwork()
        self.texture_mapping = TextureMappingNetwork()

    def predict(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shape, mask, subject = self.shape(view)
        return self.texture_mapping(shape, F.avg_pool2d(mask.sigmoid(), 2)), mask, subject

    def losses(self, batch: Batch, progress: Tensor) -> dict[str, Tensor]:
        shape, mask, subject = self.shape(batch.view)
        sheet, apart = F.adaptive_avg_pool2d(batch.page, GRID_POINTS), progress < JOINT_FROM
        grid = self.texture_mapping(
            torch.where(apart, batch.shape, shape), torch.where(apart, sheet, F.avg_pool2d(mask.sigmoid(), 2))
        )
        has_grid = losses.has_grid(batch)
        return losses.finding_losses(mask, subject, batch) | {
            "shape": SHAPE_WEIGHT * ((shape - batch.shape).abs() * sheet * has_grid).mean(),
            "gradient": GRADIENT_WEIGHT * losses.gradient_loss(shape - batch.shape, sheet * has_grid),
            "grid": GRID_WEIGHT * ((grid - batch.grid).abs() * has_grid).mean(),
            "checkerboard": CHECKERBOARD_WEIGHT * losses.checkerboard_loss(grid, batch.grid, has_grid),
        }
