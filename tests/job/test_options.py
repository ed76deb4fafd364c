import os
import subprocess
import sys

import pytest
from ocrmypdf.exceptions import BadArgsError

from ocrmypdf_docrestore.options import OptionError, Settings, settings_from
from tests.jobs import NO_OCR, command, streams, without_ocr


@pytest.mark.parametrize(
    ("keywords", "environment", "expected"),
    [
        ({}, {}, None),
        ({"docrestore": None, "docrestore_mode": None}, {"DOCRESTORE": ""}, None),
        ({}, {"DOCRESTORE": "1"}, Settings()),
        ({}, {"DOCRESTORE": "0", "DOCRESTORE_MODE": "g4"}, None),
        ({"docrestore": False}, {"DOCRESTORE": "1"}, None),
        ({"docrestore_color": "keep"}, {"DOCRESTORE": "0"}, Settings(color="keep")),
        ({}, {"DOCRESTORE_MODE": "g4"}, Settings(mode="g4", dewarp="off", color="keep")),
        ({"docrestore_mode": "restore"}, {"DOCRESTORE_MODE": "g4"}, Settings()),
        (
            {"docrestore_mode": "g4", "docrestore_color": "bilevel"},
            {},
            Settings(mode="g4", dewarp="off", color="bilevel"),
        ),
    ],
)
def test_keywords_outrank_the_environment_and_any_option_implies_the_switch(keywords, environment, expected):
    assert settings_from(keywords, environment) == expected


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"docrestore_mode": "losless"}, "--docrestore-mode losless: .*'lossless'"),
        ({"docrestore_colour": "keep"}, "--docrestore-colour keep: there is no such option"),
        ({"docrestore_report": "report.txt"}, r"\.json or \.html"),
        ({"docrestore_report": "nowhere/report.json"}, "nowhere is missing"),
    ],
)
def test_mistakes_are_named(keywords, message):
    with pytest.raises(OptionError, match=message):
        settings_from(keywords, {})


@pytest.mark.hosts
def test_a_damaged_model_stops_the_job_before_it_starts(scan):
    (model := scan.with_name("model.onnx")).write_bytes(b"not a network")
    with pytest.raises(BadArgsError, match="--docrestore-model"):
        without_ocr(scan, docrestore_model=model)
    assert not scan.with_name("out.pdf").exists()


@pytest.mark.hosts
def test_unasked_it_changes_nothing_and_imports_nothing_heavy(scan):
    script = "import ocrmypdf, sys; ocrmypdf.ocr(*sys.argv[1:], tesseract_timeout=0, output_type='pdf')"
    script += "; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, scan, output := scan.with_name("out.pdf")], text=True
    )
    assert "ocrmypdf_docrestore.plugin" in loaded.split()
    assert not {"numba", "cv2", "scipy", "onnxruntime", "torch", "ocrmypdf_docrestore.pipeline"} & set(
        loaded.split()
    )
    assert streams(output)[0][0][1] == streams(scan)[0][0][1]


def test_the_environment_and_standard_streams_as_servers_use_them(scan):
    environment = os.environ | {"DOCRESTORE_MODE": "generic"}
    done = command("ocrmypdf", "-q", *NO_OCR, "-", "-", input=scan.read_bytes(), env=environment)
    assert (done.returncode, done.stderr.strip()) == (0, b"")
    (output := scan.with_name("out.pdf")).write_bytes(done.stdout)
    assert streams(output)[0][0][0] == "/JBIG2Decode"
