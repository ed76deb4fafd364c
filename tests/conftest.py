import logging
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.jobs import UNEXPECTED
from tests.scans import save_scan, text_page

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def without_jbig2enc(tmp_path_factory):
    """Where it is installed, OCRmyPDF itself recodes the images that the tests expect to find unchanged."""
    (folder := tmp_path_factory.mktemp("bin")).joinpath("jbig2").symlink_to(shutil.which("true"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def no_step_fails_unexpectedly(request):
    """The product keeps a page whose step raises, which would let a test pass over a bug."""
    warnings, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda entry: warnings.append(entry.getMessage())
    logging.getLogger("ocrmypdf.docrestore").addHandler(handler)
    yield
    logging.getLogger("ocrmypdf.docrestore").removeHandler(handler)
    errors = [warning for warning in warnings if UNEXPECTED in warning]
    assert bool(errors) == bool(request.node.get_closest_marker("provokes_error")), errors


@pytest.fixture
def scan(tmp_path):
    return save_scan(tmp_path / "scan.pdf", [text_page(0)])


@pytest.fixture
def two_scans(tmp_path):
    return save_scan(tmp_path / "scans.pdf", [text_page(0), text_page(1)])


@pytest.fixture
def program():
    """Find a judge that a user may not have. CI must have it."""

    def find(name):
        if not (found := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return find
