import numpy as np
import pytest

from ocrmypdf_docrestore.dewarp.proportions import page_size, paper_inches
from ocrmypdf_docrestore.dewarp.spacing import evenly_spaced
from ocrmypdf_docrestore.dewarp.warp import FRAME, Warp, lattice
from ocrmypdf_docrestore.training import scenes, surfaces


def wavy() -> np.ndarray:
    flat = lattice(65)
    return 0.1 + 0.8 * flat + 0.03 * np.sin(6 * flat[..., ::-1])


def test_a_map_passes_through_its_grid():
    assert np.allclose(Warp.through(wavy()).grid(65), wavy(), atol=1e-4)


def test_the_inverse_finds_the_place_on_the_page_even_beyond_it():
    page, places = Warp.through(wavy()), lattice(9) * 1.2 - 0.1
    assert np.allclose(page.inverse(page(places)), places, atol=1e-3)


def test_a_window_maps_its_part_of_the_page():
    page = Warp.through(wavy())
    assert np.allclose(page.window(0.5, 0, 1, 0.5).grid(33), wavy()[:33, 32:], atol=1e-3)


def test_sampling_the_frame_returns_every_pixel():
    photo = np.random.default_rng(0).integers(0, 256, (37, 50), np.uint8)
    assert np.array_equal(FRAME.sample(photo, (50, 37)), photo)


@pytest.mark.parametrize("aspect", [0.4, 0.707, 1.3])
def test_proportions_survive_a_tilted_camera(aspect):
    mesh = surfaces.drape(np.zeros((surfaces.RELIEF_SIDE,) * 2), aspect)
    size = np.array([3000, 4000])
    seen = scenes.project(mesh, np.array([30, 10, 5]), 2.0) / 2.0 * 4500 / size + 0.5
    width, height = page_size(Warp.through(seen), (3000, 4000))
    assert width / height == pytest.approx(aspect, rel=0.02)


@pytest.mark.parametrize(
    ("pixels", "inches"),
    [
        ((700, 1000), (8.27, 11.69)),
        ((1000, 780), (11, 8.5)),
        ((1000, 1000), (11, 11)),
        ((100, 1000), (3.15, 31.5)),
    ],
)
def test_near_paper_sizes_snap_and_others_keep_their_shape(pixels, inches):
    assert paper_inches(pixels) == pytest.approx(inches, abs=0.01)


def test_squeezed_columns_get_their_width_back():
    flat = surfaces.flat_mesh(0.7)
    mesh = surfaces.drape(0.05 * np.sin(7 * flat[..., 0]), 0.7)
    truth = Warp.through(scenes.project(mesh, np.array([20, 5, 0]), 1.4) / 1.4 * 4500 / (3000, 4000) + 0.5)
    places = lattice(65)
    places[..., 0] += 0.04 * np.sin(np.pi * places[..., 0])
    squeezed = Warp.through(truth(places))
    before, after = (
        np.abs(w.grid() - truth.grid()).mean() for w in (squeezed, evenly_spaced(squeezed, (3000, 4000)))
    )
    assert after < before / 2
