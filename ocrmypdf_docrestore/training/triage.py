"""The network that sees the whole image: it says what made it, and where there is paper.

Its encoder is the first three stages of ResNet-18 (He et al., 2016), under the names that timm gives
them, so that it can start from weights that know real photographs.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ocrmypdf_docrestore.dewarp.views import VIEW_SIDE, Source
from ocrmypdf_docrestore.training import blocks, losses, renderer
from ocrmypdf_docrestore.training.blocks import convolution
from ocrmypdf_docrestore.training.renderer import Batch

IMAGENET_MEAN, IMAGENET_SPREAD = 0.45, 0.226
SOURCE_WEIGHT = 0.2
SOURCE_SMOOTHING = 0.02  # It keeps the odds modest, so that other evidence can still turn them.


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1, _ = convolution(inputs, outputs, stride=stride)
        self.conv2, self.bn2, _ = convolution(outputs, outputs)
        self.downsample = convolution(inputs, outputs, 1, stride)[:2] if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        change = self.bn2(self.conv2(F.relu(self.bn1(self.conv1(features)))))
        return F.relu(self.downsample(features) + change)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = convolution(3, 64, 7, 2)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(BasicBlock(inputs, outputs), BasicBlock(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256))
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        """Features at a quarter, an eighth and a sixteenth of the image's size."""
        fine = self.layer1(F.max_pool2d(F.relu(self.bn1(self.conv1(image))), 3, 2, 1))
        middle = self.layer2(fine)
        return [fine, middle, self.layer3(middle)]


class TriageNet(blocks.Network):
    side = VIEW_SIDE
    outputs = ("source", "paper")
    sources = (0.55, 0.33, 0.12)
    framing = staticmethod(renderer.whole_frame)

    def __init__(self) -> None:
        super().__init__()
        self.pretrained = Encoder()
        self.broad = nn.Sequential(convolution(258, 128, 1), blocks.Attention(128), blocks.Attention(128))
        self.middle = nn.Sequential(convolution(128 + 128, 64, 1), convolution(64, 64))
        self.fine = nn.Sequential(convolution(64 + 64, 32, 1), convolution(32, 32))
        self.paper = nn.Sequential(nn.Conv2d(32, 16, 1), nn.PixelShuffle(4))
        self.source = nn.Linear(128, len(Source))

    def _predict(self, view: Tensor) -> tuple[Tensor, Tensor]:
        image = (view[:, :3] - IMAGENET_MEAN) / IMAGENET_SPREAD
        fine, middle, broad = self.pretrained(image.contiguous(memory_format=torch.channels_last))
        broad = self.broad(blocks.with_coordinates(broad))
        middle = self.middle(blocks.joined(blocks.doubled(broad), middle))
        fine = self.fine(blocks.joined(blocks.doubled(middle), fine))
        return self.source(broad.mean((2, 3))).float(), self.paper(fine).float()

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor]:
        source, paper = self._predict(view)
        return source.softmax(dim=1), paper.sigmoid()

    def losses(self, batch: Batch, progress: Tensor) -> dict[str, Tensor]:
        source, paper = self._predict(batch.view)
        naming = F.cross_entropy(source, batch.source, label_smoothing=SOURCE_SMOOTHING)
        return {"source": SOURCE_WEIGHT * naming, "paper": losses.mask_loss(paper, batch.paper)}

    def pictured(self, view: Tensor) -> Tensor:
        """Paper in red for a photo, in green for a scan; blue for no document."""
        source, paper = self(view)
        return source[..., None, None] * (0.3 + 0.7 * paper)
