"""Opens ONNX models. No other module imports ONNX Runtime."""

import os
from pathlib import Path

# From 1.29 on, ONNX Runtime reports to its makers unless this is set when its library is loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from onnxruntime import InferenceSession

__all__ = ["InferenceSession", "open_network"]

# The switch above comes too late in a program that had imported ONNX Runtime for its own use.
onnxruntime.disable_telemetry_events()


def open_network(path: Path) -> InferenceSession:
    """Load a model to run on the calling thread alone, because pages already run in parallel.

    Threads may share the session. A file that is no usable model raises one of ONNX Runtime's errors,
    which have no narrower base than Exception.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors arrive as exceptions
    return InferenceSession(path, options, providers=["CPUExecutionProvider"])
