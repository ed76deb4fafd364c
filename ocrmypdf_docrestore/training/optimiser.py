"""Muon (Jordan et al., 2024) for the inner convolutions, and AdamW for the rest."""

from collections import defaultdict

import torch
from torch import Tensor, nn

LEARNING_RATE = 2.5e-3
PRETRAINED_RATE = 1.5e-4  # Low enough that an encoder keeps what it knows of real photographs.
WEIGHT_DECAY = 0.04
MOMENTUM = 0.92
WARM_UP = 0.02  # share of the run
COOL_DOWN = 0.7  # share of the run over which the rate falls to zero
GRADIENT_LIMIT = 2.0  # norm; a batch with a hopeless crop must not undo the others
NARROWEST_INNER = 20  # channels; layers with fewer are inputs or outputs, which Muon does not suit
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ADAM_SIZE = 0.2  # the root mean square of a typical Adam step, which Muon's steps are scaled to


def halved(device: torch.device) -> torch.autocast:
    """Compute in 16 bits where the device is quicker at that."""
    is_quick = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_quick)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Each matrix of a stack with its singular values brought near to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    first, second, third = NEWTON_SCHULZ
    result = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    result = result.bfloat16() if result.is_cuda else result
    for _ in range(5):
        gram = result @ result.mT
        result = torch.baddbmm(
            result, torch.baddbmm(gram, gram, gram, beta=second, alpha=third), result, beta=first
        )
    return result.float()


class Optimiser:
    """Kernels of one shape take their step together. One by one, as in torch's Muon, they starve a GPU."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        others, pretrained = [], []
        for name, parameter in network.named_parameters():
            if name.startswith("pretrained."):
                pretrained.append(parameter)
            elif parameter.ndim == 4 and min(parameter.shape[:2]) >= NARROWEST_INNER:
                by_shape[parameter.shape].append(parameter)
            else:
                others.append(parameter)
        self.kernels: list[list[Tensor]] = list(by_shape.values())
        self.momenta = [torch.zeros_like(torch.stack(group)).flatten(2) for group in self.kernels]
        groups = [{"params": others, "peak": LEARNING_RATE}, {"params": pretrained, "peak": PRETRAINED_RATE}]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)

    def step(self, loss: Tensor, progress: float) -> None:
        """Descend once; `progress` is the share of the run that is done."""
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), GRADIENT_LIMIT)
        pace = min(progress / WARM_UP, 1, (1 - progress) / COOL_DOWN)
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * pace
        self.adam.step()
        with torch.no_grad():
            for kernels, momentum in zip(self.kernels, self.momenta, strict=True):
                gradient = torch.stack([kernel.grad for kernel in kernels]).flatten(2)  # type: ignore[misc]
                momentum.lerp_(gradient, 1 - MOMENTUM)
                steps = orthogonalised(gradient.lerp(momentum, MOMENTUM)).unflatten(2, kernels[0].shape[1:])
                steps = steps * (ADAM_SIZE * max(momentum.shape[1:]) ** 0.5) + WEIGHT_DECAY * torch.stack(
                    kernels
                )
                for kernel, step in zip(kernels, steps, strict=True):
                    kernel.sub_(step, alpha=LEARNING_RATE * pace)

    def state_dict(self) -> dict:
        return {"adam": self.adam.state_dict(), "momenta": self.momenta}

    def load_state_dict(self, state: dict) -> None:
        self.adam.load_state_dict(state["adam"])
        self.momenta = state["momenta"]
