import logging
import subprocess

import numpy as np
import pikepdf
import pytest

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.guard import Reader
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pipeline import compress
from tests.decoders import poppler, rendered
from tests.jobs import first_image, reasons, record, run, streams, text, without_ocr
from tests.promise import broken_clauses
from tests.scans import colour_page, prose, save_scan, text_page


@pytest.mark.hosts
def test_the_main_job(two_scans, caplog):
    caplog.set_level(logging.INFO)
    output = run(two_scans)
    for seed, ink in enumerate(poppler(output)):
        assert (ink != text_page(seed)).any()
        assert not broken_clauses(text_page(seed), ink)
        assert prose(10, seed)[3] in text(output)
    with pikepdf.open(output) as pdf:
        images = [placed.image for page in pdf.pages for placed in content_of(page).images]
        assert len({image.DecodeParms.JBIG2Globals.objgen for image in images}) == 1
        assert str(pdf.docinfo.DocRestore).startswith("mode restore; 2 pages")
        forms = dict(pdf.pages[0].Resources.XObject.items()).values()
        assert any(form.read_bytes().startswith(b"BT 3 Tr") for form in forms if form.Subtype == "/Form")
    assert "2 pages: 0 flattened, 0 layered, 2 restored; images" in caplog.text


@pytest.mark.parametrize(
    ("mode", "coding"), [("lossless", "jbig2 symbols"), ("generic", "jbig2 generic"), ("g4", "g4")]
)
def test_the_other_modes_keep_every_pixel(two_scans, mode, coding):
    output = without_ocr(two_scans, docrestore_mode=mode)
    assert all(np.array_equal(ink, text_page(seed)) for seed, ink in enumerate(poppler(output)))
    assert first_image(output)["coding"] == coding
    [(name, data)] = streams(output)[0]
    assert name == ("/CCITTFaxDecode" if mode == "g4" else "/JBIG2Decode")
    assert mode == "g4" or jbig2.uses_symbols(data) == (mode == "lossless")


def test_the_stock_optimiser_leaves_g4_alone_even_with_jbig2enc(scan, monkeypatch):
    monkeypatch.setattr("ocrmypdf._exec.jbig2enc.available", lambda: True)
    monkeypatch.setattr(
        "ocrmypdf._exec.jbig2enc.convert_single", lambda *_, **__: pytest.fail("it was recoded")
    )
    assert streams(without_ocr(scan, docrestore_mode="g4"))[0][0][0] == "/CCITTFaxDecode"


@pytest.mark.parametrize("mode", ["generic", "g4"])
def test_the_modes_without_symbols_undo_symbol_coding(scan, mode):
    symbolic = without_ocr(scan, "symbolic.pdf")
    output = without_ocr(symbolic, docrestore_mode=mode)
    assert b"JBIG2Globals" not in subprocess.check_output(["mutool", "show", output, "grep"])
    assert np.array_equal(poppler(output)[0], poppler(symbolic)[0])


@pytest.mark.parametrize("viewer", ["pdfium", "poppler", "mupdf", "ghostscript"])
def test_every_viewer_draws_the_pixels_that_were_meant(two_scans, viewer):
    output = without_ocr(two_scans)
    plain = save_scan(output.with_name("plain.pdf"), poppler(output))
    assert all(map(np.array_equal, rendered(output, viewer), rendered(plain, viewer)))


@pytest.mark.parametrize("level", [1, pytest.param(2, marks=pytest.mark.hosts), 3])
def test_pdfa_stays_valid(scan, level, program):
    colour_page().save(colour := scan.with_name("colour.jpg"), dpi=(300, 300), quality=90)
    outputs = [
        run(source, f"{source.stem}.out.pdf", output_type=f"pdfa-{level}") for source in (scan, colour)
    ]
    assert [first_image(output)["coding"] for output in outputs] == ["jbig2 symbols"] * 2
    verdict = subprocess.run(
        [program("verapdf"), "-f", f"{level}b", "--format", "text", *outputs],
        capture_output=True,
        text=True,
        check=False,
    )
    assert verdict.stdout.count("PASS") == 2, verdict.stdout


@pytest.mark.parametrize("output_type", ["pdf", "pdfa"])
def test_a_second_run_changes_no_pixel_even_without_the_summary(scan, output_type):
    first = without_ocr(scan, "first.pdf")
    with pikepdf.open(first) as pdf:
        del pdf.docinfo["/DocRestore"]
        pdf.save(bare := scan.with_name("bare.pdf"))
    for source, why in ((first, "through docrestore before"), (bare, "symbol-coded or lossy already")):
        second = without_ocr(source, output_type=output_type)
        assert np.array_equal(poppler(second)[0], poppler(first)[0])
        assert why in reasons(second)


def test_glyphs_at_the_very_edge_decode_in_poppler(tmp_path):
    ink = np.pad(text_page(0, 16)[:, 47:], ((0, 0), (1, 0)))
    ink[:, :60][np.random.default_rng(0).random((len(ink), 60)) < 0.002] = 1
    output = without_ocr(save_scan(tmp_path / "scan.pdf", [ink]), docrestore_mode="lossless")
    assert first_image(output)["coding"] == "jbig2 symbols"
    assert np.array_equal(poppler(output)[0], ink)


def test_streams_do_not_depend_on_the_number_of_jobs(two_scans):
    assert streams(without_ocr(two_scans, "one.pdf", jobs=1)) == streams(without_ocr(two_scans, jobs=4))


def test_groups_are_bounded(two_scans, monkeypatch):
    monkeypatch.setattr(compress, "GROUP_WEIGHT", 1)
    pages = record(without_ocr(two_scans, docrestore_mode="lossless"))["pages"]
    assert len({page["images"][0]["streams"][1]["sha256"] for page in pages}) == 2


@pytest.mark.parametrize("rotation", [0, 90])
def test_the_hosts_reading_serves_as_the_first(scan, monkeypatch, rotation):
    save_scan(scan, [np.rot90(text_page(), rotation // 90)])
    with pikepdf.open(scan, allow_overwriting_input=True) as pdf:
        pdf.pages[0].Rotate = rotation
        pdf.save()
    runs, real = [], Reader._run
    monkeypatch.setattr(Reader, "_run", lambda *arguments: runs.append(arguments[2]) or real(*arguments))
    assert first_image(run(scan))["cer"] < 0.03
    assert set(runs) == {"tsv"}


@pytest.mark.parametrize("dpi", [200, 300])
def test_a_colour_page_is_not_read_whole_again_after_restoration(tmp_path, monkeypatch, dpi):
    page = colour_page()
    page.resize([side * dpi // 300 for side in page.size]).save(
        source := tmp_path / "scan.png", dpi=(dpi, dpi)
    )
    runs, real = [], Reader._run
    monkeypatch.setattr(Reader, "_run", lambda *arguments: runs.append(arguments[2]) or real(*arguments))
    assert first_image(run(source))["pixels_changed"] > 0
    assert runs.count("hocr") <= 1 <= runs.count("tsv")


@pytest.mark.parametrize("mode", ["restore", "lossless", "generic"])
def test_never_larger_than_without_the_plugin(tmp_path, mode):
    blank = save_scan(tmp_path / "blank.pdf", [np.zeros((64, 64), np.uint8)])
    ours, plain = without_ocr(blank, docrestore_mode=mode), without_ocr(blank, "plain.pdf", docrestore=False)
    assert ours.stat().st_size <= plain.stat().st_size + 8  # dates and IDs deflate a little differently
