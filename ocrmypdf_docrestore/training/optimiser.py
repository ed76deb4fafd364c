"""Muon for the inner convolutions and AdamW for the rest."""

import torch
from torch import Tensor, nn

LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.03
WARM_UP = 0.01  # share of the run
COOL_DOWN = 0.6  # share of the run over which the rate falls to zero
GRADIENT_LIMIT = 2.0  # norm; a batch with a hopeless crop must not undo the others
NARROWEST_INNER = 20  # channels; layers with fewer are inputs or outputs, which Muon does not suit


def _as_matrix(kernel: Tensor) -> Tensor:
    """A channels-last kernel as a matrix that shares its memory."""
    return kernel.permute(0, 2, 3, 1).flatten(1)


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.kernels, others = [], []
        for parameter in network.parameters():
            if parameter.ndim == 4 and min(parameter.shape[:2]) >= NARROWEST_INNER:
                self.kernels.append(parameter)
            else:
                others.append(parameter)
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        self.parts = (
            torch.optim.Muon(
                self.matrices, weight_decay=WEIGHT_DECAY, momentum=0.9, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True),
        )

    def step(self, loss: Tensor, progress: float) -> None:
        """Descend once; `progress` is the share of the run that is done, this step included."""
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), GRADIENT_LIMIT)
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = LEARNING_RATE * min(
                progress / WARM_UP, 1, (1 - progress) / COOL_DOWN
            )
            part.step()
