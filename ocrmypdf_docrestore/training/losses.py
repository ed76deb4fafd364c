"""The terms of the losses. Grids are in the view's unit square."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ocrmypdf_docrestore.dewarp.views import Subject
from ocrmypdf_docrestore.training.renderer import Batch

SUBJECT_WEIGHT = 0.1  # Naming the subject is easy, and must not crowd out the mask.
CHECKER_SQUARES = 8  # a side; much finer, and an early prediction is a whole square off


def mask_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Binary cross-entropy, against a true mask that may be larger."""
    return F.binary_cross_entropy_with_logits(
        logits, F.avg_pool2d(truth, truth.shape[-1] // logits.shape[-1])
    )


def finding_losses(mask: Tensor, subject: Tensor, batch: Batch) -> dict[str, Tensor]:
    return {
        "mask": mask_loss(mask, batch.page),
        "subject": SUBJECT_WEIGHT * F.cross_entropy(subject, batch.subject),
    }


def has_grid(batch: Batch) -> Tensor:
    """1 for each view that is cropped to a page, and 0 for the rest, which teach only where the page is."""
    return ((batch.subject != Subject.NOTHING.value) & batch.cropped).float().view(-1, 1, 1, 1)


def local_smoothness_loss(error: Tensor, apart: int = 1, weight: Tensor | None = None) -> Tensor:
    """L1 between each point's offsets from its neighbours and the same offsets in the truth."""
    down, along = (
        (error[:, :, apart:] - error[:, :, :-apart]).abs(),
        (error[..., apart:] - error[..., :-apart]).abs(),
    )
    if weight is not None:
        down = down * weight[:, :, apart:] * weight[:, :, :-apart]
        along = along * weight[..., apart:] * weight[..., :-apart]
    return down.mean() + along.mean()


def gradient_loss(error: Tensor, mask: Tensor) -> Tensor:
    """L1 between the Sobel gradients of two coordinate maps, on the sheet."""
    along, down = error[..., 2:] - error[..., :-2], error[:, :, 2:] - error[:, :, :-2]
    along = along[:, :, 2:] + 2 * along[:, :, 1:-1] + along[:, :, :-2]
    down = down[..., 2:] + 2 * down[..., 1:-1] + down[..., :-2]
    return ((along.abs() + down.abs()) * mask[:, :, 1:-1, 1:-1]).mean() / 16


def checkerboard_loss(grid: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """L1 between a soft checkerboard laid over the view and unwarped by each of two grids."""

    def unwarped(by: Tensor) -> Tensor:
        waves = torch.sin(by * torch.pi * CHECKER_SQUARES)
        return waves[:, :1] * waves[:, 1:]

    return ((unwarped(grid) - unwarped(truth)).abs() * weight).mean()
