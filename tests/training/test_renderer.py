import cv2
import numpy as np
import pytest
import torch

from ocrmypdf_docrestore.dewarp.views import Source, Subject
from ocrmypdf_docrestore.dewarp.warp import CORNERS, Warp
from ocrmypdf_docrestore.training import renderer, scenes, stock, surfaces
from ocrmypdf_docrestore.training.canvas import Canvas, Sheet
from ocrmypdf_docrestore.training.lettering import Lettering

SIDE = 192


def pattern() -> np.ndarray:
    """Squares at random, so that no mirroring or turn of it looks the same."""
    squares = np.random.default_rng(0).integers(0, 2, (12, 12))
    return np.kron(squares, np.ones((SIDE // 12,) * 2)).astype(np.uint8)


def patterned_parts(count: int = 5) -> stock.Parts:
    rng, canvas = np.random.default_rng(1), Canvas(0.7, 400)
    canvas.paste(np.dstack([30 + 200 * pattern()] * 3), CORNERS, kept=True)
    arranged = []
    while len(arranged) < count:
        relief = surfaces.loose_height(rng, surfaces.flat_mesh(0.7))
        if scene := scenes.arrange(Sheet(0.7), relief, rng.normal(0, 12, 3), 1.5, np.full((2, 2), 0.1)):
            arranged.append(scene)
    black = torch.zeros(count, 3, 4, 4)
    images = {"desk": black, "picture": black, "shadow": torch.full((count, 1, 4, 4), 255)}
    return stock.stacked(arranged) | images | {"canvas": torch.tensor(np.stack([canvas.channels()] * count))}


def as_image(tensor: torch.Tensor) -> np.ndarray:
    return tensor.permute(1, 2, 0).contiguous().numpy()


@pytest.mark.parametrize("framing", [renderer.whole_frame, renderer.rough_crop, renderer.flat_crop])
def test_the_true_map_and_shading_give_back_the_page(framing):
    torch.manual_seed(0)
    parts = patterned_parts()
    batch = renderer.reoriented(renderer.render(parts, framing(parts), (256, 256)), (0,))
    for number, (view, shading, grid) in enumerate(zip(batch.view, batch.shading, batch.grid, strict=True)):
        brightest = int(shading.mean((1, 2)).argmax())
        flat = Warp.through(as_image(grid)).sample(as_image(view[:3] / shading), (SIDE, SIDE))[..., brightest]
        expected = cv2.flip(pattern().T if number == 0 else pattern(), 1)
        assert np.mean((flat > 0.65) == expected) > 0.93
        assert Warp.through(as_image(grid)).sample(as_image(batch.page[number]), (32, 32)).mean() > 0.98


@pytest.mark.parametrize("shape", [surfaces.loose_height, surfaces.book_height])
def test_paper_bends_without_stretching(shape):
    for seed in range(10):
        flat = surfaces.flat_mesh(0.7)
        mesh = surfaces.drape(shape(np.random.default_rng(seed), flat), 0.7)
        for axis in (0, 1):
            bent, level = (np.linalg.norm(np.diff(one, axis=axis), axis=2) for one in (mesh, flat[::2, ::2]))
            assert np.median(np.abs(bent / level - 1)) < 0.04


def test_only_an_image_of_no_document_shows_no_paper(lettering):
    supplier, supply = (
        stock.Supplier(Lettering.cached(lettering), 3, (0.4, 0.3, 0.3), 128),
        stock.Stock(4, "cpu"),
    )
    for number in range(6):
        supply.add(supplier[number])
    torch.manual_seed(0)
    parts = supply.draw(16)
    batch = renderer.render(parts, renderer.whole_frame(parts), (96, 96))
    assert set(batch.source.tolist()) == set(Source)
    assert torch.equal(batch.paper.amax((1, 2, 3)) == 0, batch.source == Source.NO_DOCUMENT)
    assert torch.equal(batch.subject == Subject.NOTHING, batch.source == Source.NO_DOCUMENT)
    assert all(part.isfinite().all() for part in batch)
