from dataclasses import replace

import numpy as np
import pytest
import torch

from ocrmypdf_docrestore.dewarp import load_model
from ocrmypdf_docrestore.dewarp.model import SHIPPED, WEIGHTS
from ocrmypdf_docrestore.imaging.network import open_network
from ocrmypdf_docrestore.training import losses, stock, trainer
from ocrmypdf_docrestore.training.__main__ import main
from ocrmypdf_docrestore.training.export import export, load_checkpoint, read_weights
from ocrmypdf_docrestore.training.lettering import Lettering
from ocrmypdf_docrestore.training.optimiser import Optimiser, orthogonalised
from ocrmypdf_docrestore.training.trainer import NETWORKS, Run, train


def two_views(network, lettering):
    supply = stock.Stock(1, "cpu")
    supply.add(stock.Supplier(Lettering.cached(lettering), 1, (1, 0, 0), network.side)[0])
    torch.manual_seed(0)
    return trainer.views(network, supply.draw(2))


@pytest.mark.parametrize("name", NETWORKS)
def test_the_loss_falls(name, lettering):
    torch.manual_seed(0)
    network = NETWORKS[name]()
    optimiser, batch, history = Optimiser(network), two_views(network, lettering), []
    for _ in range(5):
        loss = sum(network.losses(batch, torch.tensor(0.5)).values())
        optimiser.step(loss, 0.5)
        history.append(loss.item())
    assert history[-1] < 0.95 * history[0]


@pytest.mark.parametrize("name", NETWORKS)
def test_an_exported_file_and_the_network_read_back_from_it_agree(name, lettering, tmp_path):
    network, path = NETWORKS[name](), WEIGHTS / f"{name}.onnx"
    if name not in SHIPPED:
        for parameter in network.parameters():
            parameter.data += 0.01 * torch.randn_like(parameter)
        export(network, path := tmp_path / "made.onnx")
    network = NETWORKS[name]()
    network.load_state_dict(read_weights(path))
    export(network, tmp_path / "again.onnx")
    view = two_views(network, lettering).view[:1].contiguous()
    with torch.no_grad():
        expected = network.eval()(view)
    for file in (path, tmp_path / "again.onnx"):
        found = open_network(file).run(None, {"view": view.numpy()})
        assert all(np.allclose(one, other, atol=1e-3) for one, other in zip(found, expected, strict=True))


def test_an_interrupted_run_ends_as_an_unbroken_one(lettering, tmp_path):
    run = Run("dewarpnet", tmp_path / "unbroken", lettering, steps=3, batch=1, save_every=0)
    unbroken = [report.losses for report in train(run)]
    broken = replace(run, folder=tmp_path / "broken")
    first = next(train(broken))
    assert [first.losses, *(report.losses for report in train(broken))] == unbroken


def test_the_command_continues_from_shipped_weights(lettering, tmp_path):
    shipped = WEIGHTS / "dewarpnet.onnx"
    places = ["--folder", str(tmp_path), "--lettering", str(lettering), "--start", str(shipped)]
    main(["train", "dewarpnet", "--steps", "1", "--batch", "2", *places])
    before, after = read_weights(shipped), load_checkpoint(tmp_path / "dewarpnet.pt").state_dict()
    assert 0 < (after["shape.points.weight"] - before["shape.points.weight"]).abs().max() < 0.01
    assert load_model(str(tmp_path / "dewarpnet.onnx")).name == "dewarpnet.onnx"


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(torch.randn(2, 40, 10) * torch.linspace(0.1, 1, 10)))
    assert values.min() > 0.6 and values.max() < 1.3


def test_local_smoothness_ignores_a_shift_but_not_a_kink():
    shift, kink = torch.full((1, 2, 8, 8), 0.1), torch.zeros(1, 2, 8, 8)
    kink[..., 4:] = 0.1
    assert losses.local_smoothness_loss(shift) == 0
    assert losses.local_smoothness_loss(kink) == pytest.approx(0.1 / 7, abs=1e-5)


def test_the_checkerboard_and_gradient_losses_grow_with_the_error():
    truth, slope, ones = torch.rand(1, 2, 8, 8), torch.linspace(0, 1, 8), torch.ones(1, 1, 8, 8)
    for loss in (losses.checkerboard_loss, lambda a, b, weight: losses.gradient_loss(a - b, weight)):
        none, small, large = (loss(truth + size * slope, truth, ones) for size in (0, 0.01, 0.03))
        assert none == 0 < small < large
