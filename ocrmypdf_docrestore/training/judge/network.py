"""The judge: six convolutions over a window around one changed glyph."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

WINDOW = 32
MOST_MEMBERS = 24
"""A larger class has no steadier mean."""


def _layer(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Network(nn.Module):
    """Gives the log-odds that a change leaves a character what it was.

    `planes` is (n, 4, WINDOW, WINDOW): the chance of ink in the glyph's class, the scanned glyph less that
    chance, the changed glyph less the scanned one, and the other ink nearby. `facts` is (n, 3): the members
    of the class, the noise of the document, and the page's pixels to one of the window's.
    """

    def __init__(self) -> None:
        super().__init__()
        self.edges = nn.Sequential(_layer(5, 32, 4, 2), _layer(32, 32, 1), _layer(32, 48, 3, 2))
        self.conditions = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 48))
        self.strokes = _layer(48, 48, 3)
        self.shapes = nn.Sequential(_layer(48, 64, 3, 2), _layer(64, 64, 3))
        self.verdict = nn.Sequential(nn.Linear(64 * 2 + 48 * 2, 128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, planes: Tensor, facts: Tensor) -> Tensor:
        members, noise, zoom = facts.unbind(1)
        scaled = [
            members.clamp(max=MOST_MEMBERS).log() - 2,
            (noise + 0.002).log() + 4.5,
            zoom.clamp(max=3) - 1,
        ]
        # Misfits that are known to matter are given ready-made, which saves many examples.
        residue, change = planes[:, 1:2], planes[:, 2:3]
        depth = functional.softshrink(residue * zoom.clamp(max=2).view(-1, 1, 1, 1) ** 0.5, 0.5)
        depth = depth * (0.3 / (noise + 0.002).sqrt()).view(-1, 1, 1, 1)
        coherent = functional.avg_pool2d(torch.cat([depth, change], dim=1), 3, 1).abs().amax((2, 3))
        totals = torch.cat([depth * depth, change.abs(), planes[:, :1]], dim=1).sum((2, 3))
        measures = torch.cat([(8 * coherent + 0.2).log(), (totals + 0.5).log() / 2 - 1], dim=1)
        conditions = self.conditions(torch.cat([torch.stack(scaled, dim=1), measures], dim=1))
        planes = torch.cat([planes, depth], dim=1)
        edges = self.edges(planes) * (1 + conditions[:, :, None, None])
        strokes = edges + self.strokes(edges)
        shapes = self.shapes(strokes)
        pooled = [shapes.amax((2, 3)), shapes.mean((2, 3)), strokes.amax((2, 3)), conditions]
        return self.verdict(torch.cat(pooled, dim=1))[:, 0]


def export(network: Network, path: Path) -> None:
    """Write the network as ONNX, for any number of glyphs at a time."""
    copy = Network().eval()
    copy.load_state_dict(network.state_dict())
    names = ["planes", "facts", "odds"]
    torch.onnx.export(
        copy,
        (torch.zeros(2, 4, WINDOW, WINDOW), torch.ones(2, 3)),
        path,
        input_names=names[:2],
        output_names=names[2:],
        dynamic_axes={name: {0: "glyphs"} for name in names},
        opset_version=17,
        dynamo=False,
    )
