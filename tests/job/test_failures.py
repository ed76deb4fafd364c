import os
import shutil
import subprocess
import sys
import zlib
from contextlib import ExitStack

import numpy as np
import pikepdf
import pytest
from ocrmypdf.exceptions import DigitalSignatureError, EncryptedPdfError
from PIL import Image

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.glyphs import Page, extraction
from ocrmypdf_docrestore.guard import Reader, ReadingError
from ocrmypdf_docrestore.pdf import reading
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pipeline import compress, warmup
from ocrmypdf_docrestore.pipeline.steps import Steps, using
from tests.decoders import poppler
from tests.jobs import command, first_image, reasons, run, streams, text, without_ocr
from tests.layers.pages import layered
from tests.scans import coverage, prose, save_scan, scanned, text_page


@pytest.fixture
def behind_the_restorer(monkeypatch):
    """Have the restorer deliver some other ink, as if it had gone wrong within the bound."""

    def deliver(ink):
        def wrong(page, *_):
            other = Page.of(ink, 300)
            assert other.glyphs.size == page.glyphs.size
            return Page(300, page.scan, page.parts, other.glyphs, other.corners, other.rest)

        stack.enter_context(using(Steps(restore=wrong)))

    warmup.wait()
    monkeypatch.setattr("ocrmypdf_docrestore.pipeline.compress.cut_apart", list)
    monkeypatch.setattr(Page, "within_bound", lambda page: page)
    with ExitStack() as stack:
        yield deliver


def test_the_guard_undoes_a_six_that_became_an_eight(tmp_path, behind_the_restorer):
    true, false = (
        scanned(coverage([*prose(9), f"pay the sum of {sum} pounds"]), noise=0) for sum in (4675, 4875)
    )
    behind_the_restorer(false)
    output = run(save_scan(tmp_path / "scan.pdf", [true]))
    assert [(word["before"], word["after"]) for word in first_image(output)["rolled_back"]] == [
        ("4675", "4875")
    ]
    assert np.array_equal(poppler(output)[0], true)


def test_the_guard_undoes_it_in_the_stencil_of_a_colour_page(tmp_path, behind_the_restorer):
    true, false = (
        Image.fromarray((np.array([246, 236, 200]) * (1 - 0.9 * covered[..., None])).astype(np.uint8))
        for covered in (coverage([*prose(9), f"pay the sum of {sum} pounds"]) for sum in (4675, 4875))
    )
    true.save(source := tmp_path / "scan.png", dpi=(300, 300))
    behind_the_restorer(layered(np.asarray(false), reader=Reader()).stencils[0].ink)
    output = run(source)
    image = first_image(output)
    assert image["layering"] == "ink over colour"
    assert ("4675", "4875") in [(word["before"], word["after"]) for word in image["rolled_back"]]
    assert "4675" in text(run(output, "read again.pdf", docrestore=False, force_ocr=True))


def test_a_page_that_reads_very_differently_is_stored_unrestored(tmp_path, behind_the_restorer):
    true, false = (scanned(coverage([f"{sum} {sum} {sum} {sum}"] * 9), noise=0) for sum in (6565, 8383))
    behind_the_restorer(false)
    output = run(save_scan(tmp_path / "scan.pdf", [true]))
    assert "would read differently" in reasons(output)
    assert np.array_equal(poppler(output)[0], true)


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:200] + bytes(9) + data[209:]]
)
def test_a_damaged_stream_leaves_its_page_the_original_image(two_scans, monkeypatch, damage):
    real = jbig2.page_stream

    def page_stream(ink, *more):
        return damage(real(ink, *more)) if np.array_equal(ink, text_page(0)) else real(ink, *more)

    monkeypatch.setattr(jbig2, "page_stream", page_stream)
    output = without_ocr(two_scans, docrestore_mode="generic")
    assert [first_image(output, page)["decode_check"] for page in (0, 1)] == ["failed", "passed"]
    assert streams(output)[0][0][1] == streams(two_scans)[0][0][1]


def test_a_stream_that_changes_after_its_check_voids_the_result(scan, monkeypatch):
    def spoil(pdf, *_):
        image = content_of(pdf.pages[0]).images[0].image
        image.write(image.read_raw_bytes()[:-50], filter=image.Filter, decode_parms=image.DecodeParms)

    monkeypatch.setattr(compress, "end_masks_explicitly", spoil)
    output = without_ocr(scan)
    assert "not in the saved file" in reasons(output)
    assert np.array_equal(poppler(output)[0], text_page())


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (None, "could not be started"),
        ("kill -9 $$", "status -9"),
        ("exec sleep 3", "more than 1 s"),
        ("echo what", "gave no answer"),
    ],
)
def test_without_a_working_tesseract_no_pixel_changes(scan, monkeypatch, script, why):
    (folder := scan.with_name("bin")).mkdir()
    (folder / "sleep").symlink_to(shutil.which("sleep"))
    if script:
        (folder / "tesseract").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "tesseract").chmod(0o755)

    def broken_reader(*settings):
        monkeypatch.setenv("PATH", str(folder))
        return Reader(*settings)

    path = os.environ["PATH"]
    with using(Steps(reader=broken_reader)):
        output = without_ocr(scan, tesseract_timeout=1)
    monkeypatch.setenv("PATH", path)
    assert why in reasons(output)
    assert first_image(output)["coding"] == "jbig2 symbols"
    assert np.array_equal(poppler(output)[0], text_page())


def test_no_pixel_changes_if_the_crops_cannot_be_read(scan):
    class Failing(Reader):
        def read_words(self, crops, dpi):
            raise ReadingError("Tesseract gave no answer")

    with using(Steps(reader=Failing)):
        output = without_ocr(scan)
    assert "gave no answer" in reasons(output)
    assert np.array_equal(poppler(output)[0], text_page())


@pytest.mark.provokes_error
def test_an_error_in_the_restorer_costs_only_the_saving_and_is_a_warning(scan, caplog):
    with using(Steps(restore=lambda *_: [][0])):
        output = without_ocr(scan)
    assert "IndexError" in reasons(output)
    assert any(entry.levelname == "WARNING" and "IndexError" in entry.message for entry in caplog.records)
    assert np.array_equal(poppler(output)[0], text_page())


@pytest.mark.parametrize("coding", ["g4", "flate"])
def test_a_damaged_image_keeps_its_bytes(scan, coding):
    with pikepdf.open(scan, allow_overwriting_input=True) as pdf:
        [(_, image)] = pdf.pages[0].Resources.XObject.items()
        if coding == "g4":
            data = image.read_raw_bytes()
            image.write(
                data[:3000] + bytes(40) + data[3040:], filter=image.Filter, decode_parms=image.DecodeParms
            )
        else:
            image.write(
                zlib.compress(np.packbits(1 - text_page()[:300], axis=1)), filter=pikepdf.Name.FlateDecode
            )
        pdf.save()
    output = without_ocr(scan)
    assert "damaged" in reasons(output)
    assert first_image(output)["coding"] == "unchanged"


def test_an_image_past_the_limit_is_passed_over(scan, monkeypatch):
    monkeypatch.setattr(reading, "MOST_ONE_BIT_PIXELS", 1000)
    assert "the limit is 1,000" in reasons(without_ocr(scan))


@pytest.mark.parametrize("limit", ["MOST_GLYPHS", "MOST_EDGES"])
def test_a_page_past_a_limit_of_the_restorer_is_coded_whole_and_the_limit_named(scan, monkeypatch, limit):
    warmup.wait()
    monkeypatch.setattr(warmup, "start", lambda: None)
    monkeypatch.setattr(extraction, limit, 123)
    output = without_ocr(scan)
    assert "123" in reasons(output)
    assert first_image(output)["coding"] == "jbig2 generic"
    assert np.array_equal(poppler(output)[0], text_page())


def test_the_thread_that_warms_up_leaves_the_hosts_font_library_alone():
    script = """if True:
        import sys, threading
        from ocrmypdf_docrestore.pipeline import warmup
        class Watch:
            def find_spec(self, name, *_):
                if threading.current_thread() is not threading.main_thread():
                    print(name.partition(".")[0])
        sys.meta_path.insert(0, Watch())
        warmup.start()
        warmup.wait()"""
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numba" in imported
    assert not {"fontTools", "unittest"} & set(imported)


def test_a_signed_file_gets_the_hosts_answer(scan):
    with pikepdf.open(scan, allow_overwriting_input=True) as pdf:
        signature = pikepdf.Dictionary(FT=pikepdf.Name.Sig, V=pikepdf.Dictionary(Type=pikepdf.Name.Sig))
        pdf.Root.AcroForm = pikepdf.Dictionary(SigFlags=3, Fields=[pdf.make_indirect(signature)])
        pdf.save()
    with pytest.raises(DigitalSignatureError):
        run(scan)


def test_an_encrypted_file_gets_the_hosts_answer(scan):
    with pikepdf.open(scan, allow_overwriting_input=True) as pdf:
        pdf.save(encryption=pikepdf.Encryption(user="secret", owner="secret"))
    with pytest.raises(EncryptedPdfError):
        run(scan)


def test_a_picture_cut_short_is_an_input_error_in_one_line(tmp_path):
    save_scan(whole := tmp_path / "scan.tif", [text_page()])
    Image.open(whole).convert("RGBA").save(picture := tmp_path / "scan.png")
    picture.write_bytes(picture.read_bytes()[:3000])
    done = command("ocrmypdf", "--docrestore", picture, tmp_path / "out.pdf", text=True)
    assert done.returncode == 2
    assert "scan.png: the image cannot be read" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out.pdf").exists()


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_no_output_and_the_input_whole(scan, monkeypatch, error):
    def fail(*_):
        raise error

    before = scan.read_bytes()
    monkeypatch.setattr("ocrmypdf_docrestore.host.Optimizer.save_and_run", fail)
    with pytest.raises(type(error)):
        without_ocr(scan)
    assert (list(scan.parent.iterdir()), scan.read_bytes()) == ([scan], before)
