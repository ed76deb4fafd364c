"""Train the judge for a given time on a stream of fresh examples, and calibrate it."""

import random
import time
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn import functional

from ocrmypdf_docrestore.training.judge.examples import Examples, examples, turned
from ocrmypdf_docrestore.training.judge.network import Network
from ocrmypdf_docrestore.training.judge.scenes import Press
from ocrmypdf_docrestore.training.optimiser import halved

ZOOMS = {1: 1.0, 2: 0.15, 3: 0.015}
"""Scenes at each zoom, for each one at a zoom of 1."""
STEPS_IN_ROUND, EXAMPLES_IN_STEP = 10, 10
"""Each batch of scenes is followed by this many steps, of this many examples for each scene."""
ROUNDS_KEPT = 40
LEAST_PRIORITY = 0.1
"""An example is drawn in proportion to its weighted error plus this, so that few steps go to easy ones."""
HARM_WEIGHT, SWAP_WEIGHT = 2.0, 12.0
"""What letting a change through costs, where refusing a harmless one costs 1."""
WARM_UP = 0.03
"""The share of the time over which the learning rate rises."""


def draw(press: Press, scenes: int, held_out: bool = False) -> Examples:
    counts = {zoom: int(scenes * share + random.random()) for zoom, share in ZOOMS.items()}
    parts = [examples(press.scenes(count, zoom, held_out), zoom) for zoom, count in counts.items() if count]
    return Examples(*(torch.cat(column) for column in zip(*parts, strict=True)))


class _Replay:
    """The latest examples, from which those that the network gets wrong are drawn most often."""

    def __init__(self, like: Examples, room: int) -> None:
        self.kept = Examples(*(column.new_zeros(room, *column.shape[1:]) for column in like))
        self.priorities, self.next = like.facts.new_zeros(room), 0

    def add(self, batch: Examples, odds: Tensor) -> None:
        places = (self.next + torch.arange(len(odds), device=odds.device)) % len(self.priorities)
        for column, new in zip(self.kept, batch, strict=True):
            column[places] = new
        self.note(places, batch, odds)
        self.next += len(odds)

    def note(self, places: Tensor, batch: Examples, odds: Tensor) -> None:
        errors = (odds.detach().sigmoid() - (~batch.harmful).float()).abs()
        self.priorities[places] = batch.usable * (_weights(batch) * errors + LEAST_PRIORITY).sqrt()

    def sample(self, count: int) -> tuple[Tensor, Examples]:
        places = torch.multinomial(self.priorities, count, replacement=True)
        batch = Examples(*(column[places] for column in self.kept))
        return places, batch._replace(planes=turned(batch.planes))


def train(network: Network, press: Press, minutes: float, scenes: int, rate: float) -> None:
    """The learning rate falls in a straight line to zero as the time runs out."""
    matrices = [one for one in network.parameters() if one.ndim > 1 and min(one.shape[:2]) > 3]
    others = [one for one in network.parameters() if not any(one is matrix for matrix in matrices)]
    optimiser = torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0)
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    start, reports, losses, replay = time.monotonic(), 0, [], None
    while (progress := (time.monotonic() - start) / (60 * minutes)) < 1:
        now = optimiser.param_groups[0]["lr"] = rate * min(0.05 + progress / WARM_UP, 1, 1.2 * (1 - progress))
        batch = draw(press, scenes)
        with torch.no_grad():
            odds = _odds(network.eval(), batch)
        losses.append((_losses(odds, batch) * batch.usable).mean())
        replay = replay or _Replay(batch, ROUNDS_KEPT * len(odds))
        replay.add(batch, odds)
        network.train()
        for _ in range(STEPS_IN_ROUND):
            places, batch = replay.sample(EXAMPLES_IN_STEP * scenes)
            odds = _odds(network, batch)
            network.zero_grad()
            (_losses(odds, batch) / replay.priorities[places]).mean().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            _orthogonal_step(matrices, momenta, now)
            replay.note(places, batch, odds)
        if progress >= reports / 20:
            loss = torch.stack(losses).mean()
            print(f"{progress:4.0%}  {replay.next:,} examples  loss on new ones {loss:.4f}", flush=True)
            reports, losses = reports + 1, []


@torch.no_grad()
def _orthogonal_step(matrices: list[torch.nn.Parameter], momenta: list[Tensor], rate: float) -> None:
    """Step along each momentum with its singular values evened out, as the Muon optimiser does."""
    for matrix, momentum in zip(matrices, momenta, strict=True):
        assert matrix.grad is not None
        momentum.lerp_(matrix.grad, 0.07)
        step = matrix.grad.lerp(momentum, 0.93).reshape(len(matrix), -1)
        step = step / (step.norm() + 1e-9)
        for _ in range(5):  # Newton-Schulz iterations
            gram = step @ step.T
            step = 3.4445 * step + (-4.775 * gram + 2.0315 * gram @ gram) @ step
        matrix.mul_(1 - 0.05 * rate).sub_(0.2 * rate * max(step.shape) ** 0.5 * step.view(matrix.shape))


def _odds(network: Network, batch: Examples) -> Tensor:
    with halved(batch.planes.device) if network.training else nullcontext():
        return network(batch.planes.contiguous(memory_format=torch.channels_last), batch.facts).float()


def _weights(batch: Examples) -> Tensor:
    return 1 + (HARM_WEIGHT - 1) * batch.harmful + (SWAP_WEIGHT - HARM_WEIGHT) * batch.swapped


def _losses(odds: Tensor, batch: Examples) -> Tensor:
    harmless = (~batch.harmful).float()
    return functional.binary_cross_entropy_with_logits(odds, harmless, _weights(batch), reduction="none")


@torch.no_grad()
def calibrate(network: Network, press: Press, rounds: int, scenes: int) -> str:
    """Tabulate, on the held-out faces, the true copies and the swaps that each threshold lets through."""
    network.eval()
    copies, swaps = [], []
    for _ in range(rounds):
        batch = draw(press, scenes, held_out=True)
        odds = _odds(network, batch)
        copies.append(odds[batch.usable & batch.own_class & ~batch.harmful])
        swaps.append(odds[batch.usable & batch.swapped])
    right, wrong = torch.cat(copies), torch.cat(swaps)
    rows = [
        f"{threshold:9}  {(right > threshold).float().mean():17.1%}  {int((wrong > threshold).sum()):14}"
        for threshold in range(11)
    ]
    return "\n".join([f"threshold  of {len(right):,} copies  of {len(wrong):,} swaps", *rows])
