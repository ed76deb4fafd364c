"""The parts that photos are rendered from. Processors draw them, and the training device holds a supply."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ocrmypdf_docrestore.dewarp.views import Source
from ocrmypdf_docrestore.training import textures
from ocrmypdf_docrestore.training.canvas import random_canvas
from ocrmypdf_docrestore.training.lettering import Lettering
from ocrmypdf_docrestore.training.scenes import Scene, random_scene

SCENES = 6  # for each canvas, since a scene is far quicker to make
FULL_SIDE = 512  # pixels; a canvas is fine enough for a view of this size
PICTURE_SIZE = (256, 256)  # pixels
SHADOW_SIZE = (320, 320)  # pixels

Parts = dict[str, Tensor]
"""The fields of a `Scene`, and the bytes of a `canvas`, a `desk`, a `picture` and a `shadow`."""


class Drawn(NamedTuple):
    images: Parts  # one of each
    scenes: Parts  # `SCENES` of each


def image_bytes(image: np.ndarray) -> Tensor:
    """A float image as channels × height × width bytes."""
    return torch.from_numpy(np.atleast_3d(cv2.convertScaleAbs(image, alpha=255)).transpose(2, 0, 1).copy())


def stacked(scenes: Sequence[Scene]) -> Parts:
    return {
        name: torch.from_numpy(np.stack([getattr(one, name) for one in scenes])) for name in Scene._fields
    }


class Supplier(Dataset[Drawn]):
    """Item n depends only on the seed and on n.

    `sources` gives the chance of each `Source`, and `side` the size of the views that will be rendered.
    """

    def __init__(self, lettering: Lettering, seed: int, sources: Sequence[float], side: int) -> None:
        self.lettering, self.seed, self.sources = lettering, seed, sources
        self.side, self.reduction = side, FULL_SIDE // side

    def __getitem__(self, number: int) -> Drawn:
        rng = np.random.default_rng([self.seed, number])
        sheet, canvas = random_canvas(rng, self.lettering)
        images = {
            "canvas": torch.from_numpy(canvas.channels(self.reduction)),
            "desk": image_bytes(textures.desk(rng, (self.side, self.side))),
            "picture": image_bytes(textures.picture(rng, PICTURE_SIZE)),
            "shadow": image_bytes(textures.shadow(rng, SHADOW_SIZE)),
        }
        sources = rng.choice(len(Source), SCENES, p=self.sources)
        return Drawn(images, stacked([random_scene(rng, sheet, Source(source)) for source in sources]))


class Stock:
    """The latest items of a supplier, on one device."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        self.capacity, self.device, self.added = capacity, device, 0
        self.parts: Parts = {}

    def add(self, item: Drawn) -> None:
        for name, part in (item.images | item.scenes).items():
            if name not in self.parts:
                self.parts[name] = part.new_empty((self.capacity, *part.shape), device=self.device)
            self.parts[name][self.added % self.capacity].copy_(part, non_blocking=True)
        self.added += 1

    def draw(self, count: int) -> Parts:
        """Random scenes, each with its own canvas, and with the desk, picture and shadow of any other."""
        own, other, third = torch.randint(min(self.added, self.capacity), (3, count), device=self.device)
        scene = torch.randint(SCENES, (count,), device=self.device)
        images = {"canvas": own, "desk": other, "picture": other, "shadow": third}
        return {name: part[images.get(name, (own, scene))] for name, part in self.parts.items()}
