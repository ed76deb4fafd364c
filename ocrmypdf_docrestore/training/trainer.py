"""One seeded, resumable training loop for every network, on a CPU or with CUDA."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from ocrmypdf_docrestore.training import renderer
from ocrmypdf_docrestore.training.asymcnet import AsymcNet
from ocrmypdf_docrestore.training.blocks import Network
from ocrmypdf_docrestore.training.dewarpnet import DewarpNet
from ocrmypdf_docrestore.training.lettering import Lettering
from ocrmypdf_docrestore.training.light import LightNet
from ocrmypdf_docrestore.training.optimiser import Optimiser, halved
from ocrmypdf_docrestore.training.renderer import Batch
from ocrmypdf_docrestore.training.stock import Parts, Stock, Supplier
from ocrmypdf_docrestore.training.triage import TriageNet

NETWORKS: dict[str, type[Network]] = {
    "asymcnet": AsymcNet,
    "dewarpnet": DewarpNet,
    "light": LightNet,
    "triage": TriageNet,
}
STOCK_BATCHES = 6  # The stock holds so many canvases for each view of a batch.
MIRRORS = ((), (), (0,), (1,), (0, 1))
PICTURED = 8  # views


@dataclass(frozen=True)
class Run:
    """A run ends after its steps or its minutes, whichever come first. Only steps repeat exactly."""

    network: str
    folder: Path  # for the checkpoint and pictures
    lettering: Path
    steps: int = 10**9
    minutes: float = float("inf")
    batch: int = 8
    seed: int = 0
    device: str = "cpu"
    workers: int = 0
    compile: bool = False
    save_every: float = 30  # seconds

    @property
    def checkpoint(self) -> Path:
        return self.folder / f"{self.network}.pt"


class Report(NamedTuple):
    step: int
    seconds: float
    losses: dict[str, float]  # means since the last report, each taken on views that had not been seen


def views(network: Network, parts: Parts) -> Batch:
    return renderer.render(parts, type(network).framing(parts), (network.side, network.side))


def _drawn(run: Run, network: Network, first: int) -> Iterator[Parts]:
    """The parts of each step's views. Every step brings one new canvas, and drops the oldest."""
    device, capacity = torch.device(run.device), STOCK_BATCHES * run.batch
    stock, supplier = (
        Stock(capacity, device),
        Supplier(Lettering.cached(run.lettering), run.seed, network.sources, network.side),
    )
    stock.added = max(first + run.batch - capacity, 0)
    loader = DataLoader(
        supplier,
        None,
        sampler=itertools.count(stock.added),
        num_workers=run.workers,
        pin_memory=device.type == "cuda",
        worker_init_fn=_one_thread,
    )
    for item in loader:
        stock.add(item)
        if (step := stock.added - run.batch) >= first:
            torch.manual_seed(run.seed * 10**9 + step)
            yield stock.draw(run.batch)


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(1)


def _draw_results(network: Network, view: Tensor, path: Path) -> None:
    """Draw some views above what the network makes of them."""
    with torch.no_grad():
        rows = torch.cat([view[:, :3], network.eval().pictured(view)], dim=2)
    network.train()
    picture = torch.cat(rows.unbind(), dim=2).flip(0).permute(1, 2, 0).contiguous()
    cv2.imwrite(str(path), cv2.convertScaleAbs(picture.cpu().numpy(), alpha=255))


def _save(run: Run, network: Network, optimiser: Optimiser, step: int, seconds: float) -> None:
    state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
    partial = run.checkpoint.with_suffix(".partial")
    torch.save(state | {"name": run.network, "step": step, "seconds": seconds}, partial)
    partial.replace(run.checkpoint)


def _resume(run: Run, network: Network, optimiser: Optimiser) -> tuple[int, float]:
    if not run.checkpoint.exists():
        return 0, 0.0
    state = torch.load(run.checkpoint, map_location=run.device)
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    return state["step"], state["seconds"]


def train(run: Run, start: dict[str, Tensor] | None = None) -> Iterator[Report]:
    """Train from the run's checkpoint, or else from `start`, and report each time a checkpoint is saved."""
    run.folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(run.seed)
    device = torch.device(run.device)
    network = NETWORKS[run.network]().to(device)
    network.load_state_dict(network.state_dict() | (start or {}))
    optimiser = Optimiser(network)
    step, seconds = _resume(run, network, optimiser)
    render = torch.compile(views, dynamic=False) if run.compile else views
    losses = torch.compile(network.losses, dynamic=False) if run.compile else network.losses
    supply, saved, clock = _drawn(run, network, step), seconds, None
    recent: list[Tensor] = []

    def progress() -> float:
        return max(step / run.steps, seconds / 60 / run.minutes)

    while progress() < 1:
        batch = renderer.reoriented(render(network, next(supply)), MIRRORS[step % len(MIRRORS)])
        with halved(device):
            terms = losses(batch, torch.full((), progress(), device=device))
        values = torch.stack(list(terms.values()))
        optimiser.step(values.sum(), progress() + 0.5 / run.steps)
        recent.append(values.detach())
        now = time.monotonic()  # The first step, which compiles, is not counted.
        step, seconds, clock = step + 1, seconds + now - (clock or now), now
        if seconds >= saved + run.save_every or progress() >= 1:
            _save(run, network, optimiser, step, seconds)
            _draw_results(network, batch.view[:PICTURED], run.folder / f"{run.network}.jpg")
            yield Report(step, seconds, dict(zip(terms, torch.stack(recent).mean(0).tolist(), strict=True)))
            recent, saved = [], seconds
