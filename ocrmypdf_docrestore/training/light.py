"""The network that tells light from print: a flattened page in, the shading to divide it by out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ocrmypdf_docrestore.dewarp.views import LIGHT_SIDE
from ocrmypdf_docrestore.training import blocks, losses, renderer
from ocrmypdf_docrestore.training.blocks import convolution
from ocrmypdf_docrestore.training.renderer import Batch

DARKEST = 0.04  # of full scale; less light leaves only noise in a channel
DESK_WEIGHT = 0.1  # The desk's own colour is unknown, so its light can only be guessed.
LEVEL_WEIGHT = 0.25  # Cream paper and a warm lamp look alike, so the page's mean error counts for less.
PRINT_WEIGHT = 3.0  # Taking print for shade loses it, which is worse than leaving a shadow.
EDGE_WEIGHTS = {1: 3.0, 4: 1.5, 16: 0.5}  # by pixels apart


class LightNet(blocks.Network):
    side = LIGHT_SIDE
    outputs = ("shading", "paper")
    sources = (0.95, 0.05, 0)
    framing = staticmethod(renderer.flat_crop)

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(8, 16, 4, 2)
        self.fine = nn.Sequential(convolution(16, 32, stride=2), convolution(32, 32))
        self.body = blocks.UNet((32, 64, 96, 128), attention=True, subject=False)
        self.narrow = convolution(32, 16, 1)
        self.detail = convolution(16, 16)
        self.head = blocks.FloatHead(16, 4, unit=0.25)

    def _predict(self, view: Tensor) -> tuple[Tensor, Tensor]:
        """The logarithm of the shading and the logits of the paper, at half the view's size."""
        image, present = blocks.normalised(view), view[:, 3:]
        stem = self.stem(blocks.joined(image, (view * 2 - 1).to(image.dtype)))
        features, _ = self.body(self.fine(stem))
        broad = F.interpolate(self.narrow(features), scale_factor=2.0, mode="bilinear")
        result = self.head(self.detail(broad + stem))
        mean = view[:, :3].mean((2, 3), keepdim=True) / (present.mean((2, 3), keepdim=True) + 1e-3)
        return result[:, :3] / 2 + torch.log(mean + DARKEST), result[:, 3:] * 4

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor]:
        shading, paper = self._predict(view)
        return shading.exp(), paper.sigmoid()

    def losses(self, batch: Batch, progress: Tensor) -> dict[str, Tensor]:
        shading, paper = self._predict(batch.view)
        truth, colour, on_paper, present = (
            F.avg_pool2d(image, 2) for image in (batch.shading, batch.colour, batch.paper, batch.view[:, 3:])
        )
        error = torch.log(shading.exp() + DARKEST) - torch.log(truth + DARKEST)
        weight = on_paper + DESK_WEIGHT * (present - on_paper)
        level = (error * weight).mean((2, 3), keepdim=True) / (weight.mean((2, 3), keepdim=True) + 1e-3)
        outline = (F.max_pool2d(colour, 3, 1, 1) + F.max_pool2d(-colour, 3, 1, 1)).amax(1, keepdim=True)
        weight = weight * (1 + (PRINT_WEIGHT - 1) * (outline * 30).clamp(max=1))
        edges = (
            share * losses.local_smoothness_loss(error, apart, weight.sqrt())
            for apart, share in EDGE_WEIGHTS.items()
        )
        return {
            "level": LEVEL_WEIGHT * level.abs().mean(),
            "shading": ((error - level).abs() * weight).mean(),
            "edges": torch.stack(list(edges)).sum(),
            "paper": 0.5 * losses.mask_loss(paper, batch.paper),
        }

    def pictured(self, view: Tensor) -> Tensor:
        return view[:, :3] / F.interpolate(self(view)[0], scale_factor=2.0, mode="bilinear")
