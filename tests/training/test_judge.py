"""The judge's trainer runs, and shows the network what the product will show it."""

import numpy as np
import pytest
import torch

from ocrmypdf_docrestore.glyphs.shapes import trimmed
from ocrmypdf_docrestore.imaging.network import open_network
from ocrmypdf_docrestore.jbig2.bitmaps import Bitmaps
from ocrmypdf_docrestore.restore import judge, thresholds
from ocrmypdf_docrestore.training.judge import atlas, examples, trainer
from ocrmypdf_docrestore.training.judge.__main__ import main
from ocrmypdf_docrestore.training.judge.network import Network
from ocrmypdf_docrestore.training.judge.scenes import Press
from tests.scans import font


@pytest.fixture(scope="module")
def small_atlas():
    letters = frozenset(atlas.SCRIPTS["ascii"][1])
    names = "DejaVuSans", "LiberationSerif-Regular"
    return atlas.build([atlas.Face(font(name, 10).path, 0, letters) for name in names])


def test_no_face_that_is_kept_for_measurement_is_trained_on():
    names = {face.path for face in atlas.installed_faces()}
    assert font("LiberationSerif-Regular", 10).path in names
    assert not names & {font(name, 10).path for name in ("Carlito-Regular", "DroidSansFallbackFull")}


def test_a_short_run_exports_the_network_that_it_trained(small_atlas, tmp_path, capsys):
    small_atlas.save(path := tmp_path / "atlas.npz")
    main(f"{tmp_path} --atlas {path} --minutes 0.001 --scenes 1 --calibration-batches 1".split())
    network = Network().eval()
    network.load_state_dict(torch.load(tmp_path / "judge.pt"))
    planes, facts = torch.rand(3, 4, 32, 32), torch.rand(3, 3) + 0.01
    feed = {"planes": planes.numpy(), "facts": facts.numpy()}
    assert np.allclose(
        open_network(tmp_path / "judge.onnx").run(None, feed)[0], network(planes, facts).detach(), atol=1e-4
    )
    assert "swaps" in capsys.readouterr().out


def test_the_shipped_judge_refuses_swaps_and_accepts_some_copies(small_atlas):
    torch.manual_seed(0)
    batch = trainer.draw(Press(small_atlas, torch.device("cpu")), 10, held_out=True)
    feed = {"planes": batch.planes.numpy(), "facts": batch.facts.numpy()}
    accepted = torch.from_numpy(open_network(judge.WEIGHTS).run(None, feed)[0] > thresholds.SURE_WHEN_READ)
    assert batch.swapped.sum() > 10
    assert not accepted[batch.usable & batch.swapped].any()
    assert accepted[batch.usable & batch.own_class].float().mean() > 0.15


def bitmaps(image, dtype):
    return Bitmaps(image.numpy().astype(dtype).ravel(), np.array([[0, *image.shape]]))


@pytest.mark.parametrize("zoom", [1, 2])
def test_the_product_draws_the_window_that_training_does(zoom):
    torch.manual_seed(zoom)
    before, after, mean, others = torch.zeros(4, 48 * zoom, 48 * zoom)
    box = np.s_[14 : 14 + 21 * zoom, 17 : 17 + 12 * zoom]
    before[box], after[box] = (torch.rand(2, *before[box].shape) > 0.3).float()
    mean[box], others[20:30, 8:14] = torch.rand(before[box].shape), 1
    old, new, means, nearby = (image[None, None] for image in (before, after, mean, others))
    centre = examples._centroids(means)
    expected = examples.windows(
        old, new, examples._shifted(means, examples._centroids(old) - centre), nearby, zoom
    )

    tight, corners = trimmed(bitmaps(before, np.uint8))
    frames = (bitmaps(image, np.uint8).reframed(1 - corners, tight.shapes + 2) for image in (before, after))
    changes = judge.Changes((before + others).byte().numpy(), *frames, corners - 1, 1)
    evidence = judge.Evidence(bitmaps(mean, np.float32), centre[0].double().numpy(), np.array([9]))
    planes, facts = judge.inputs(changes, np.array([0]), evidence, np.array([0]), 0.25)
    assert np.allclose(planes, expected, atol=1e-4)
    assert facts.tolist() == examples.facts(torch.tensor([9.0]), torch.tensor([0.25]), zoom).tolist()
