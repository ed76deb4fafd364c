"""One seeded, resumable training loop for both networks, on a CPU or with CUDA."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import MofNCompleteColumn, Progress
from torch.utils.data import DataLoader

from ocrmypdf_docrestore.dewarp.views import VIEW_SIDE
from ocrmypdf_docrestore.dewarp.warp import Warp
from ocrmypdf_docrestore.training.asymcnet import AsymcNet
from ocrmypdf_docrestore.training.dewarpnet import DewarpNet
from ocrmypdf_docrestore.training.optimiser import Optimiser
from ocrmypdf_docrestore.training.samples import Batch, Batches

Network = AsymcNet | DewarpNet
NETWORKS: dict[str, type[Network]] = {"asymcnet": AsymcNet, "dewarpnet": DewarpNet}
CHECKPOINT_EVERY = 100  # steps
VALIDATE_EVERY = 500  # steps
VALIDATION_SIZE = 72  # views
VALIDATION_SEED = 2**31  # far from any seed that a run would be given
PICTURED = 8  # views in a validation picture


@dataclass(frozen=True)
class Run:
    network: str
    folder: Path  # checkpoint and validation pictures
    cache: Path  # renders; runs may share it
    steps: int
    batch: int = 18
    fresh: float = 0.8  # new renders a step
    seed: int = 0
    device: str = "cpu"
    workers: int = 0

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"


def validate(network: Network, batch: Batch, picture: Path) -> str:
    """Describe the errors on unseen renders, and draw some views above their masks and flattenings."""
    with torch.no_grad():
        grid, mask, subject = network.eval()(batch.view)
    network.train()
    views, grids, masks = (
        part[:PICTURED].permute(0, 2, 3, 1).contiguous().cpu().numpy()
        for part in (batch.view[:, [2, 1, 0]], grid, mask.sigmoid().expand(-1, 3, -1, -1))
    )
    size = (VIEW_SIDE, VIEW_SIDE)
    columns = [
        np.vstack([view, cv2.resize(found, size), Warp.through(points).sample(view, size)])
        for view, points, found in zip(views, grids, masks, strict=True)
    ]
    cv2.imwrite(str(picture), cv2.convertScaleAbs(np.hstack(columns), alpha=255))
    distance = (grid[: len(batch.grid)] - batch.grid).norm(dim=1).mean()
    wrong_pixels = ((mask > 0) != (batch.mask > 0.5)).float().mean()
    wrong_subjects = (subject.argmax(1) != batch.subject).float().mean()
    return f"grid off by {distance:.2%}, mask wrong on {wrong_pixels:.2%}, subject on {wrong_subjects:.0%}"


def _save(run: Run, network: Network, optimiser: Optimiser, history: list[float]) -> None:
    state = {"network": network.state_dict(), "optimiser": [part.state_dict() for part in optimiser.parts]}
    partial = run.checkpoint.with_suffix(".partial")
    torch.save(state | {"name": run.network, "losses": history}, partial)
    partial.replace(run.checkpoint)


def _resume(run: Run, network: Network, optimiser: Optimiser) -> list[float]:
    if not run.checkpoint.exists():
        return []
    state = torch.load(run.checkpoint, map_location=run.device)
    network.load_state_dict(state["network"])
    for part, saved in zip(optimiser.parts, state["optimiser"], strict=True):
        part.load_state_dict(saved)
    return state["losses"]


def train(run: Run, start: dict[str, torch.Tensor] | None = None) -> list[float]:
    """Train until `run.steps`, from the run's checkpoint or else from `start`; return each step's loss."""
    run.folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(run.seed)
    device = torch.device(run.device)
    network = NETWORKS[run.network]().to(device)
    if start:
        network.load_state_dict(start)
    optimiser = Optimiser(network)
    history = _resume(run, network, optimiser)
    batches = Batches(run.cache, run.seed, run.batch, run.fresh, shapes=network.needs_shapes)
    unseen = Batches(run.cache, VALIDATION_SEED, min(VALIDATION_SIZE, 4 * run.batch), 0, shapes=False)
    loader = DataLoader(batches, None, sampler=range(len(history), run.steps), num_workers=run.workers)
    fast_bfloat = device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as bar:
        task = bar.add_task(run.network, total=run.steps, completed=len(history))
        for step, batch in enumerate(loader, len(history) + 1):
            progress = step / (run.steps + 1)
            with torch.autocast(device.type, torch.bfloat16, enabled=fast_bfloat):
                loss = network.loss(batch.to(device), progress)
            optimiser.step(loss, progress)
            history.append(loss.item())
            bar.advance(task)
            if step % CHECKPOINT_EVERY == 0 or step == run.steps:
                _save(run, network, optimiser, history)
            if step % VALIDATE_EVERY == 0 or step == run.steps:
                errors = validate(network, unseen[0].to(device), run.folder / f"validation-{step:06}.jpg")
                bar.console.print(f"step {step}: loss {np.mean(history[-VALIDATE_EVERY:]):.3f}, {errors}")
    return history
