import shutil
import subprocess
import sys

import onnx
import pytest
from onnx import TensorProto, helper

from ocrmypdf_docrestore.dewarp import ModelError, load_model
from ocrmypdf_docrestore.dewarp.model import OUTPUTS, SHIPPED, WEIGHTS


def test_the_shipped_weights_fit_their_budget():
    assert sum((WEIGHTS / f"{name}.onnx").stat().st_size for name in SHIPPED) <= 16_000_000


def test_a_users_file_loads(tmp_path):
    shutil.copy(WEIGHTS / "dewarpnet.onnx", tmp_path / "mine.onnx")
    assert load_model(str(tmp_path / "mine.onnx")).name == "mine.onnx"


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ModelError, match="asymcnet, dewarpnet or an ONNX file"):
        load_model("asymnet")


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "bad.onnx").write_bytes(b"not a model")
    with pytest.raises(ModelError, match=r"bad\.onnx is not a usable"):
        load_model(str(tmp_path / "bad.onnx"))


@pytest.mark.parametrize(("name", "complaint"), [("image", "must take 'view'"), ("view", "must return grid")])
def test_a_model_with_other_inputs_or_outputs_is_told_what_is_needed(tmp_path, name, complaint):
    source, *results = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in (name, *OUTPUTS))
    graph = helper.make_graph(
        [helper.make_node("Identity", [name], [n]) for n in OUTPUTS], "echo", [source], results
    )
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]),
        tmp_path / "m.onnx",
    )
    with pytest.raises(ModelError, match=complaint):
        load_model(str(tmp_path / "m.onnx"))


def test_running_a_model_does_not_import_torch():
    code = "import sys, ocrmypdf_docrestore.dewarp as d; d.load_model(None); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
