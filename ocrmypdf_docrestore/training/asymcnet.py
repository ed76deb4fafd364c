"""AsymcNet (Qin et al., 2023): segment the sheet, then regress a grid from the masked photo."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ocrmypdf_docrestore.training import blocks, losses
from ocrmypdf_docrestore.training.blocks import (
    CONTROL_SIDE,
    FloatHead,
    Residual,
    convolution,
    joined,
    read_at,
)
from ocrmypdf_docrestore.training.renderer import GRID_POINTS, Batch

PYRAMID_DILATIONS = (1, 2, 4, 7)  # at 16 × 16, the widest sees both edges of the sheet
GRID_WEIGHT = 20.0  # It brings a typical grid error above the size of the mask's loss.
SMOOTHNESS_WEIGHTS = {1: 60.0, 4: 25.0}  # by points apart; a wrong slope costs OCR more than a wrong place
COARSE_WEIGHT = 3.0


class Segmenter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(4, 16, 4, 2), convolution(16, 32, stride=2))
        self.body = blocks.UNet((32, 48, 64, 96))
        self.mask = nn.Sequential(nn.Conv2d(32, 16, 1), nn.PixelShuffle(4))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features, subject = self.body(self.stem(F.avg_pool2d(image, 2)))
        return self.mask(features).float(), subject


class Regressor(nn.Module):
    """The decoder reads the encoder's features through a coarse grid, and so only corrects it locally."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(8, 32, 6, 4)
        self.fine = nn.Sequential(convolution(32, 64, stride=2), Residual(64))
        self.middle = nn.Sequential(convolution(66, 96, stride=2), Residual(96))
        self.pyramid = nn.ModuleList(convolution(96, 32, dilation=step) for step in PYRAMID_DILATIONS)
        self.broad = nn.Sequential(convolution(128, 128, stride=2), Residual(128), Residual(128, 2))
        self.merge = nn.Sequential(convolution(96 + 128 + 128, 96, 1), convolution(96, 96))
        self.coarse = FloatHead(96)
        self.page = nn.Sequential(convolution(96 + 96 + 2, 96, 1), Residual(96, 2), convolution(96, 48, 1))
        self.detail = nn.Sequential(convolution(48 + 64, 48, 1), Residual(48))
        self.offsets = FloatHead(48)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(self.stem(image))
        middle = self.middle(blocks.with_coordinates(fine))
        pyramid = joined(*(branch(middle) for branch in self.pyramid))
        merged = self.merge(joined(middle, pyramid, blocks.doubled(self.broad(pyramid))))
        moves = self.coarse(merged)
        coarse = blocks.expected_grid(CONTROL_SIDE // 2, moves) + moves
        start = blocks.resized(coarse, CONTROL_SIDE)
        moved = (moves.detach() / blocks.OFFSET_UNIT).to(merged.dtype)
        page = self.page(joined(merged, read_at(merged, coarse), moved))
        detail = self.detail(joined(blocks.doubled(page), read_at(fine, start)))
        return start + self.offsets(detail), start


class AsymcNet(blocks.Dewarper):
    def __init__(self) -> None:
        super().__init__()
        self.segmenter = Segmenter()
        self.regressor = Regressor()

    def _stages(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """What the mask hides goes into channels of its own, so that a wrong mask can be overruled."""
        image = blocks.normalised(view)
        mask, subject = self.segmenter(image)
        sheet = image * blocks.doubled(torch.sigmoid(mask.detach()).to(image.dtype))
        grid, coarse = self.regressor(joined(sheet, image - sheet))
        return grid, mask, subject, coarse

    def predict(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self._stages(view)[:3]

    def losses(self, batch: Batch, progress: Tensor) -> dict[str, Tensor]:
        grid, mask, subject, coarse = self._stages(batch.view)
        error, rough = (
            (blocks.resized(one, GRID_POINTS) - batch.grid) * losses.has_grid(batch) for one in (grid, coarse)
        )
        slopes = (
            weight * losses.local_smoothness_loss(error, apart)
            for apart, weight in SMOOTHNESS_WEIGHTS.items()
        )
        return losses.finding_losses(mask, subject, batch) | {
            "grid": GRID_WEIGHT * error.abs().mean(),
            "smoothness": torch.stack(list(slopes)).sum(),
            "coarse": COARSE_WEIGHT * rough.abs().mean(),
        }
