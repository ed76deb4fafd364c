"""The networks, run by ONNX Runtime. docs/training.md gives the inputs and outputs."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from ocrmypdf_docrestore.dewarp.views import VIEW_SIDE, Subject
from ocrmypdf_docrestore.imaging.network import InferenceSession, open_network

SHIPPED = ("asymcnet", "dewarpnet")  # the better one first
WEIGHTS = Path(__file__).with_name("weights")
INPUT = "view"
OUTPUTS = ["grid", "mask", "subject"]


class ModelError(Exception):
    """A model cannot be found, loaded or run."""


@dataclass(frozen=True)
class Sighting:
    """What a network makes of one view."""

    grid: np.ndarray  # rows × columns × 2, in the view's unit square
    mask: np.ndarray  # the chance that each pixel shows the sheet
    subject: np.ndarray  # the chance of each Subject


@dataclass(frozen=True)
class Model:
    """A loaded network, which threads may share."""

    name: str
    path: Path
    session: InferenceSession

    def look(self, view: np.ndarray) -> Sighting:
        """Run on a square of RGBA bytes."""
        try:
            grid, mask, subject = self.session.run(OUTPUTS, {INPUT: _planes(view)})
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(
                f"{self.name} must take '{INPUT}' (float32, 1×4×{VIEW_SIDE}×{VIEW_SIDE}) "
                f"and return {', '.join(OUTPUTS)}: {error}"
            ) from error
        maps_fit = grid.ndim == mask.ndim == 4 and (grid.shape[:2], mask.shape[:2]) == ((1, 2), (1, 1))
        if not maps_fit or min(grid.shape[2:]) < 2 or subject.shape != (1, len(Subject)):
            raise ModelError(
                f"{self.name} must return grid 1×2×H×W, mask 1×1×H×W and subject 1×{len(Subject)}, "
                f"not {grid.shape}, {mask.shape} and {subject.shape}"
            )
        if not all(np.isfinite(output).all() for output in (grid, mask, subject)):
            raise ModelError(f"{self.name} returned values that are not finite")
        points = np.ascontiguousarray(grid[0].transpose(1, 2, 0), np.float32)
        return Sighting(points, mask[0, 0].astype(np.float32), subject[0])


def _planes(view: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(view.transpose(2, 0, 1)[None], np.float32) / 255


@cache
def _shipped(name: str) -> InferenceSession:
    return open_network(WEIGHTS / f"{name}.onnx")


def ask(name: Literal["light", "triage"], view: np.ndarray) -> list[np.ndarray]:
    """Show one of these networks a square of RGBA bytes, and return its outputs with their channels last."""
    outputs = _shipped(name).run(None, {INPUT: _planes(view)})
    return [np.ascontiguousarray(np.moveaxis(output[0], 0, -1)) for output in outputs]


@cache
def load_model(name_or_path: str | None = None) -> Model:
    """Load a shipped network by name (None for the better one), or an ONNX file."""
    name = name_or_path or SHIPPED[0]
    path = WEIGHTS / f"{name}.onnx" if name in SHIPPED else Path(name)
    if not path.is_file():
        raise ModelError(f"no model at {path}; give {', '.join(SHIPPED)} or an ONNX file")
    try:
        session = open_network(path)
    except Exception as error:
        raise ModelError(f"{path} is not a usable ONNX model: {error}") from error
    model = Model(name if name in SHIPPED else path.name, path, session)
    model.look(np.full((VIEW_SIDE, VIEW_SIDE, 4), 255, np.uint8))
    return model
