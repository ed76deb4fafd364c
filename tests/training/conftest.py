import numpy as np
import pytest
import torch

from ocrmypdf_docrestore.training.lettering import draw_lettering


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def lettering(tmp_path_factory):
    path = tmp_path_factory.mktemp("fonts") / "lettering.npz"
    np.savez(path, **vars(draw_lettering(most_fonts=4)))
    return path
