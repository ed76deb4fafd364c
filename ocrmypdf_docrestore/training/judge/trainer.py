"""Train the judge for a given time on examples that are never repeated, and calibrate it."""

import time

import torch
from torch import Tensor
from torch.nn import functional

from ocrmypdf_docrestore.training.judge.examples import Examples, examples
from ocrmypdf_docrestore.training.judge.network import Network
from ocrmypdf_docrestore.training.judge.scenes import Press

ZOOMS = {1: 1.0, 2: 0.2, 3: 0.03}
"""Scenes at each zoom, for each one at a zoom of 1."""
STEPS_IN_ROUND = 6
"""Each batch of scenes is shuffled and spent in this many steps."""
HARM_WEIGHT, SWAP_WEIGHT = 2.0, 12.0
"""What letting a change through costs, where refusing a harmless one costs 1."""
WARM_UP = 0.03
"""The share of the time over which the learning rate rises."""


def draw(press: Press, scenes: int, held_out: bool = False) -> Examples:
    counts = {zoom: max(round(scenes * share), 1) for zoom, share in ZOOMS.items()}
    parts = [examples(press.scenes(count, zoom, held_out), zoom) for zoom, count in counts.items()]
    return Examples(*(torch.cat(column) for column in zip(*parts, strict=True)))


def train(network: Network, press: Press, minutes: float, scenes: int, rate: float) -> None:
    """The learning rate falls in a straight line to zero as the time runs out."""
    optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.02)
    network.train()
    start, seen, reports, losses = time.monotonic(), 0, 0, []
    while (progress := (time.monotonic() - start) / (60 * minutes)) < 1:
        for group in optimiser.param_groups:
            group["lr"] = rate * min(0.05 + progress / WARM_UP, 1, 1.4 * (1 - progress))
        batch = draw(press, scenes)
        order = torch.randperm(len(batch.planes), device=batch.planes.device)
        for chosen in order.chunk(STEPS_IN_ROUND):
            loss = _loss(network, Examples(*(column[chosen] for column in batch)))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            losses.append(loss.detach())
        seen += len(order)
        if progress >= reports / 20:
            print(f"{progress:4.0%}  {seen:,} examples  loss {torch.stack(losses).mean():.4f}", flush=True)
            reports, losses = reports + 1, []


def _odds(network: Network, batch: Examples) -> Tensor:
    with torch.autocast("cuda", torch.bfloat16, enabled=batch.planes.is_cuda and network.training):
        return network(batch.planes.contiguous(memory_format=torch.channels_last), batch.facts).float()


def _loss(network: Network, batch: Examples) -> Tensor:
    weights = batch.usable * (
        1 + (HARM_WEIGHT - 1) * batch.harmful + (SWAP_WEIGHT - HARM_WEIGHT) * batch.swapped
    )
    return functional.binary_cross_entropy_with_logits(
        _odds(network, batch), (~batch.harmful).float(), weights
    )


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
