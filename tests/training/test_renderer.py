import cv2
import numpy as np
import pytest

from ocrmypdf_docrestore.dewarp.views import Subject
from ocrmypdf_docrestore.dewarp.warp import Warp, cell_areas
from ocrmypdf_docrestore.training import renderer, surfaces, textures

SIDE = 256


def chequered() -> np.ndarray:
    squares = np.indices((16, 16)).sum(axis=0) % 2
    return np.kron(squares, np.ones((SIDE // 16,) * 2)).astype(np.float32)


@pytest.mark.parametrize("seed", range(8))
def test_the_true_map_flattens_its_own_render(seed):
    rng = np.random.default_rng(seed)
    scene = renderer.random_scene(rng)
    projected, size = renderer.frame(scene.projected, renderer.WHOLE, np.full((2, 2), 0.05), 500 * 500)
    scene = renderer.Scene(scene.mesh, projected, size, scene.aspect)
    page = textures.tinted(0.1 + 0.8 * chequered(), np.ones(3))
    photo = renderer.photograph(rng, scene, page, np.zeros((*size[::-1], 3), np.float32), fingers=False)

    flat = Warp.through(photo.grid).sample(photo.pixels.max(axis=2), (SIDE, SIDE)).astype(np.float32)
    assert np.mean((flat > cv2.blur(flat, (17, 17))) == (chequered() > 0)) > 0.94
    assert Warp.through(photo.grid).sample(photo.mask, (64, 64)).mean() > 250


@pytest.mark.parametrize("shape", [surfaces.loose_height, surfaces.book_height])
def test_paper_bends_without_stretching(shape):
    for seed in range(10):
        flat = surfaces.flat_mesh(0.7)
        mesh = surfaces.drape(shape(np.random.default_rng(seed), flat), 0.7)
        for axis in (0, 1):
            bent, level = (np.linalg.norm(np.diff(points, axis=axis), axis=2) for points in (mesh, flat))
            assert np.median(np.abs(bent / level - 1)) < 0.04


def test_random_photos_cover_every_subject_and_never_fold():
    photos = [renderer.render(np.random.default_rng(seed)) for seed in range(40)]
    assert {photo.subject for photo in photos} == {Subject.NOTHING, Subject.PAGE, Subject.SIDE_BY_SIDE}
    for photo in photos:
        assert photo.mask.any() == (photo.subject is not Subject.NOTHING)
        assert cell_areas(photo.grid).min() > 0


def test_a_seed_fixes_the_render():
    first, second = (renderer.render(np.random.default_rng(5)) for _ in range(2))
    assert np.array_equal(first.pixels, second.pixels)
