"""The papers' losses. Grids are in the view's unit square."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ocrmypdf_docrestore.training.blocks import resized

SUBJECT_WEIGHT = 0.15  # naming the subject is easy, and must not crowd out the mask
CHECKER_SQUARES = 8  # a side; much finer, and an early prediction is a whole square off
CHECKER_SIDE = 64  # pixels


def finding_loss(mask: Tensor, subject: Tensor, true_mask: Tensor, true_subject: Tensor) -> Tensor:
    """Binary cross-entropy on the mask, and cross-entropy on the subject."""
    naming = F.cross_entropy(subject, true_subject)
    return F.binary_cross_entropy_with_logits(mask, true_mask) + SUBJECT_WEIGHT * naming


def local_smoothness_loss(grid: Tensor, truth: Tensor) -> Tensor:
    """L1 between each point's offsets from its four neighbours and the same offsets in the truth."""
    error = grid - truth
    return error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()


def gradient_loss(shape: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """L1 between the Sobel gradients of two coordinate maps, on the sheet."""
    sobel = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]], device=shape.device) / 8
    error = (shape - truth).flatten(0, 1)[:, None]
    gradients = F.conv2d(error, torch.stack([sobel, sobel.T])[:, None]).unflatten(0, shape.shape[:2])
    return (gradients.abs() * mask[:, :, None, 1:-1, 1:-1]).mean()


def checkerboard_loss(grid: Tensor, truth: Tensor) -> Tensor:
    """L1 between a soft checkerboard laid over the view and unwarped by each of two grids."""

    def unwarped(by: Tensor) -> Tensor:
        waves = torch.sin(resized(by, CHECKER_SIDE) * torch.pi * CHECKER_SQUARES)
        return waves[:, 0] * waves[:, 1]

    return F.l1_loss(unwarped(grid), unwarped(truth))
