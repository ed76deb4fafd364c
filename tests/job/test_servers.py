"""OCRmyPDF as document servers call it, and hosts that the plugin does not support."""

import json
import os
import subprocess
import sys

import pytest

from tests.jobs import command, needs_sound_ghostscript, streams, text
from tests.scans import askew, coverage, prose, save_scan, scanned

pytestmark = pytest.mark.hosts

COMMANDS = {
    "Nextcloud": "-q --skip-text --language eng --jobs 2 --sidecar out.txt --docrestore - -",
    "Nextcloud, for a picture": "-q --skip-text --sidecar out.txt --image-dpi 300 --docrestore - -",
    "Docspell": "-l eng --skip-text --deskew -j 1 in.pdf out.pdf",
    "Stirling-PDF": "--verbose 2 --output-type pdf --pdf-renderer hocr --skip-text "
    "--invalidate-digital-signatures --language eng in.pdf out.pdf",
    "Stirling-PDF, with every box ticked": "--verbose 2 --output-type pdf --pdf-renderer sandwich "
    "--sidecar out.txt --deskew --rotate-pages --clean --clean-final --force-ocr "
    "--invalidate-digital-signatures --language eng in.pdf out.pdf",
}


@pytest.fixture
def ink():
    return scanned(askew(coverage(prose(10)), 1))


@needs_sound_ghostscript
@pytest.mark.parametrize("server", COMMANDS)
def test_the_command_line_of(tmp_path, ink, server):
    """Where the line cannot name the plugin, the environment does."""
    arguments, output = COMMANDS[server].split(), tmp_path / "out.pdf"
    source = save_scan(tmp_path / ("in.tif" if "picture" in server else "in.pdf"), [ink])
    environment = os.environ | ({} if "--docrestore" in arguments else {"DOCRESTORE": "1"})
    done = command("ocrmypdf", *arguments, input=source.read_bytes(), env=environment, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    if arguments[-1] == "-":
        output.write_bytes(done.stdout)
        assert not done.stderr.strip()  # Nextcloud logs it as a warning
    assert "/JBIG2Decode" in [coding for coding, _ in streams(output)[0]]
    assert prose(10)[2] in " ".join(text(output, "-raw").split())
    assert "out.txt" not in arguments or prose(10)[2] in (tmp_path / "out.txt").read_text()


PAPERLESS = """
import multiprocessing, sys

def consume():
    import ocrmypdf
    ocrmypdf.ocr(
        sys.argv[1], sys.argv[2], use_threads=True, jobs=1, language="eng", output_type="pdfa",
        progress_bar=False, color_conversion_strategy="RGB", clean=True, deskew=True, rotate_pages=True,
        rotate_pages_threshold=12.0, sidecar=sys.argv[2] + ".txt",
        docrestore=True, docrestore_report=sys.argv[3],
    )

worker = multiprocessing.get_context("fork").Process(target=consume, daemon=True)
worker.start()
worker.join()
sys.exit(worker.exitcode)
"""


def test_as_paperless_calls_it_from_a_daemonic_worker(scan):
    (folder := scan.with_name("records")).mkdir()
    subprocess.run(
        [sys.executable, "-c", PAPERLESS, scan, output := scan.with_name("a.pdf"), folder], check=True
    )
    [written] = folder.iterdir()
    record = json.loads(written.read_text())
    assert record["totals"]["restored"] == 1
    assert {"deskew": "True", "clean": "True"}.items() <= record["options"].items()
    assert not {"force_ocr", "optimize", "sidecar", "docrestore"} & set(record["options"])
    assert prose(10)[2] in text(output)


OTHER_HOST = """
import runpy, sys, ocrmypdf
ocrmypdf.__version__ = sys.argv.pop(1)
sys.modules["ocrmypdf_docrestore.host.job"] = None  # as if the internals that it imports were gone
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize("version", ["16.5.0", "18.0.0"])
def test_an_unsupported_host_gets_one_line_when_it_asks_and_works_when_it_does_not(scan, version):
    def ended(*arguments):
        arguments = [sys.executable, "-c", OTHER_HOST, version, *arguments, scan, scan.with_name("out.pdf")]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        return done.returncode, done.stderr.strip()

    line = f"docrestore needs OCRmyPDF 16.6 to 17.x, and this is {version}"
    assert ended("ocrmypdf", "--docrestore") == (1, line)
    assert ended("ocrmypdf_docrestore.cli", "verify") == (2, f"docrestore verify: {line}")
    assert ended("ocrmypdf", "-q", "--tesseract-timeout", "0", "--output-type", "pdf") == (0, "")
