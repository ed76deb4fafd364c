from dataclasses import replace

import numpy as np
import pytest
import torch

from ocrmypdf_docrestore.dewarp import load_model
from ocrmypdf_docrestore.dewarp.model import WEIGHTS
from ocrmypdf_docrestore.training import losses, samples, trainer
from ocrmypdf_docrestore.training.__main__ import main
from ocrmypdf_docrestore.training.blocks import read_at
from ocrmypdf_docrestore.training.export import Exported, export, load_checkpoint, read_weights
from ocrmypdf_docrestore.training.trainer import NETWORKS, Run, train


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("renders")


@pytest.fixture(autouse=True)
def small_run(monkeypatch):
    monkeypatch.setattr(samples, "FIRST_PHOTOS", 6)
    torch.set_num_threads(1)


def test_a_views_grid_lies_on_its_mask(cache):
    batch = samples.Batches(cache, 0, 12, 0, shapes=True)[0]
    cropped = len(batch.grid)
    in_photo = read_at(batch.view[:cropped, 3:], batch.grid) > 0.99
    on_sheet = read_at(batch.mask[:cropped], batch.grid) > 0.2
    assert on_sheet[in_photo].float().mean() > 0.97


@pytest.mark.parametrize("name", NETWORKS)
def test_the_loss_falls(name, cache, tmp_path):
    history = train(Run(name, tmp_path, cache, steps=20, batch=3, fresh=0))
    assert np.mean(history[-5:]) < 0.8 * np.mean(history[:3])
    assert (tmp_path / "validation-000020.jpg").exists()


def test_an_interrupted_run_ends_as_an_unbroken_one(cache, tmp_path, monkeypatch):
    run = Run("dewarpnet", tmp_path / "unbroken", cache, steps=4, batch=3, fresh=0)
    unbroken = train(run)
    monkeypatch.setattr(trainer, "CHECKPOINT_EVERY", 2)
    save = trainer._save

    def save_and_stop(*state):
        save(*state)
        raise KeyboardInterrupt

    broken = replace(run, folder=tmp_path / "broken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "_save", save_and_stop)
        train(broken)
    assert train(broken) == unbroken


@pytest.mark.parametrize("name", NETWORKS)
def test_the_export_agrees_with_torch(name, cache, tmp_path):
    network = NETWORKS[name]()
    network.load_state_dict(read_weights(WEIGHTS / f"{name}.onnx"))
    export(network, tmp_path / "again.onnx")
    view = samples.Batches(cache, 0, 3, 0, shapes=False)[0].view[:1]
    with torch.no_grad():
        grid, mask, subject = Exported(network).eval()(view)
    seen = load_model(str(tmp_path / "again.onnx")).look(
        (view[0].permute(1, 2, 0) * 255).round().byte().numpy()
    )
    assert seen.grid.shape == (128, 128, 2)
    assert np.allclose(seen.grid, grid[0].permute(1, 2, 0), atol=1e-4)
    assert np.allclose(seen.mask, mask[0, 0], atol=1e-3)
    assert np.allclose(seen.subject, subject[0], atol=1e-3)


def test_the_command_continues_from_shipped_weights(cache, tmp_path):
    shipped = WEIGHTS / "dewarpnet.onnx"
    places = ["--folder", str(tmp_path), "--cache", str(cache), "--start", str(shipped)]
    main(["train", "dewarpnet", "--steps", "1", "--batch", "3", *places])
    before, after = read_weights(shipped), load_checkpoint(tmp_path / "checkpoint.pt").state_dict()
    assert 0 < (after["shape.points.weight"] - before["shape.points.weight"]).abs().max() < 0.01
    assert load_model(str(tmp_path / "dewarpnet.onnx")).name == "dewarpnet.onnx"


def test_local_smoothness_ignores_a_shift_but_not_a_kink():
    truth = torch.rand(1, 2, 8, 8)
    kinked = truth.clone()
    kinked[..., 4:] += 0.1
    assert losses.local_smoothness_loss(truth + 0.1, truth) < 1e-6
    assert losses.local_smoothness_loss(kinked, truth) == pytest.approx(0.1 / 7, abs=1e-5)


def test_the_checkerboard_and_gradient_losses_grow_with_the_error():
    truth, slope = torch.rand(1, 2, 8, 8), torch.linspace(0, 1, 8)
    for loss in (losses.checkerboard_loss, lambda a, b: losses.gradient_loss(a, b, torch.ones(1, 1, 8, 8))):
        none, small, large = (loss(truth + size * slope, truth) for size in (0, 0.01, 0.03))
        assert none == 0 < small < large
