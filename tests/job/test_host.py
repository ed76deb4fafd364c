"""The host's options and features, with the plugin in the middle."""

import subprocess
from hashlib import sha256

import numpy as np
import ocrmypdf
import pikepdf
import pytest
from ocrmypdf.exceptions import OutputFileAccessError
from pikepdf import Array, Dictionary, Name

from ocrmypdf_docrestore.host.versions import BEFORE_17
from ocrmypdf_docrestore.pdf.pdfium import render
from ocrmypdf_docrestore.pdf.textlayer import compact
from ocrmypdf_docrestore.pdf.words import invisible_words
from tests.jobs import character_boxes, first_image, record, run, streams, text, without_ocr
from tests.scans import colour_page, prose, save_scan, text_page


@pytest.mark.parametrize(
    "options",
    [
        {"skip_text": True, "optimize": 0, "fast_web_view": 0},
        {"redo_ocr": True, "optimize": 2, "fast_web_view": 0},
        {"force_ocr": True, "optimize": 3, "output_type": "pdfa"},
        {"deskew": True, "clean": True, "rotate_pages": True, "output_type": "pdfa" if BEFORE_17 else "auto"},
        {"clean_final": True, "use_threads": False},
        {"pdf_renderer": "sandwich", "optimize": 0, "output_type": "pdfa-1"},
    ],
    ids=str,
)
@pytest.mark.hosts
def test_host_options(scan, options):
    output = run(scan, **options)
    assert first_image(output)["coding"] == "jbig2 symbols"
    assert prose(10)[2].split()[-1] in text(output)
    assert pikepdf.open(output).is_linearized == ("fast_web_view" in options)


@pytest.mark.hosts
def test_other_pages_keep_their_bytes(two_scans):
    output = run(two_scans, pages="2")
    assert streams(output)[0][0][1] == streams(two_scans)[0][0][1]
    assert streams(output)[1][0][0] == "/JBIG2Decode"


@pytest.mark.hosts
def test_links_forms_bookmarks_tags_attachments_metadata_and_old_text_survive(scan):
    with pikepdf.open(run(scan, "old.pdf", docrestore=False)) as pdf:
        page = pdf.pages[0]
        link = Dictionary(Subtype=Name.Link, Rect=[9, 9, 50, 20], Dest=[page.obj, Name.Fit])
        field = pdf.make_indirect(
            Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="sum", V="68", Rect=[60, 9, 90, 20])
        )
        page.Annots, pdf.Root.AcroForm = [pdf.make_indirect(link), field], Dictionary(Fields=[field])
        pdf.Root.StructTreeRoot = pdf.make_indirect(
            Dictionary(K=Dictionary(S=Name.P, Pg=page.obj, Alt="tagged"))
        )
        pdf.attachments["note.txt"], pdf.docinfo.Title = b"attached", "Minutes"
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Start", 0))
        pdf.save(source := scan.with_name("rich.pdf"))
    output = run(source, skip_text=True)
    assert first_image(output)["pixels_changed"] > 0
    assert text(output) == text(source)
    with pikepdf.open(output) as pdf, pdf.open_outline() as outline:
        assert [note.Subtype for note in pdf.pages[0].Annots] == [Name.Link, Name.Widget]
        assert (pdf.Root.AcroForm.Fields[0].V, pdf.Root.StructTreeRoot.K.Alt, pdf.docinfo.Title) == (
            "68",
            "tagged",
            "Minutes",
        )
        assert (pdf.attachments["note.txt"].get_file().read_bytes(), outline.root[0].title) == (
            b"attached",
            "Start",
        )


@pytest.mark.hosts
def test_links_and_drawn_notes_survive_ghostscript_and_other_losses_are_named(scan, monkeypatch, caplog):
    with pikepdf.open(scan) as pdf:
        look = Dictionary(N=pdf.make_stream(b"0 0 9 9 re f", Subtype=Name.Form, BBox=[0, 0, 9, 9]))
        notes = [
            Dictionary(Subtype=Name.Link, A=Dictionary(S=Name.URI, URI="https://example.org")),
            Dictionary(Subtype=Name.Stamp, AP=look, Contents="do not pay"),
            Dictionary(Subtype=Name.Widget, AP=look, FT=Name.Tx, T="sum", V="68"),
        ]
        for note in notes:
            note.Rect = [9, 9, 18, 18]
        pdf.pages[0].Annots = list(map(pdf.make_indirect, notes))
        pdf.Root.AcroForm = Dictionary(Fields=[pdf.pages[0].Annots[2]])
        pdf.save(source := scan.with_name("noted.pdf"))
    monkeypatch.setattr("ocrmypdf._pipeline.speculative_pdfa_conversion", lambda *_: 1 / 0, raising=False)
    with pikepdf.open(without_ocr(source, output_type="pdfa", docrestore_mode="generic")) as pdf:
        assert [note.get("/Contents") for note in pdf.pages[0].Annots][:2] == [None, "do not pay"]
    assert "Ghostscript dropped 1 field to make PDF/A" in caplog.text


@pytest.mark.hosts
@pytest.mark.skipif(not BEFORE_17, reason="the option is gone")
def test_the_hosts_lossy_jbig2_is_switched_off(scan, monkeypatch):
    group_sizes = []  # it shares symbols, with loss, in groups of more than one page

    def convert_to_jbig2(pdf, groups, root, options, executor):
        group_sizes.append(options.jbig2_page_group_size)

    monkeypatch.setattr("ocrmypdf.optimize.convert_to_jbig2", convert_to_jbig2)
    without_ocr(scan, docrestore_mode="generic", jbig2_lossy=True)
    assert set(group_sizes) == {1}


def test_a_born_digital_page_is_not_touched(tmp_path):
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page()
        page.Resources = Dictionary(
            Font=Dictionary(F=Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica))
        )
        page.Contents = pdf.make_stream(content := b"BT /F 12 Tf 72 700 Td (typed) Tj ET")
        pdf.save(source := tmp_path / "typed.pdf")
    output = run(source, skip_text=True, docrestore_dewarp="always")
    assert streams(output) == [[]]
    with pikepdf.open(output) as pdf:
        assert content in pdf.pages[0].Contents.read_bytes()


def content_bytes(page):
    forms = [form for _, form in page.Resources.XObject.items() if form.Subtype == Name.Form]
    return len((forms[0] if forms else page.Contents).read_raw_bytes())


@pytest.mark.parametrize("ghostscript", [False, True])
@pytest.mark.parametrize("skew", [0, 0.012])
@pytest.mark.hosts
def test_the_text_layer_shrinks_and_its_words_stay_in_place(scan, skew, ghostscript):
    ink = text_page(0, 24)
    save_scan(scan, [np.array([np.roll(column, round(skew * x)) for x, column in enumerate(ink.T)]).T])
    plain = run(scan, "plain.pdf", docrestore=False)
    if ghostscript:
        subprocess.run(["gs", "-q", "-sDEVICE=pdfwrite", "-o", scan, plain], check=True)
        plain = scan
    with pikepdf.open(plain) as pdf:
        before = content_bytes(pdf.pages[0])
        compact(pdf.pages[0])
        assert content_bytes(pdf.pages[0]) < 0.8 * before
        pdf.save(output := scan.with_name("out.pdf"))
    (old_text, old_boxes), (new_text, new_boxes) = character_boxes(plain), character_boxes(output)
    assert (new_text, text(output).split()) == (old_text, text(plain).split())
    assert np.abs(new_boxes - old_boxes).max() <= 0.25
    assert np.array_equal(render(output, 0, 100), render(plain, 0, 100))


def page_with(pdf, content):
    page = pdf.add_blank_page()
    widths = Dictionary(DW=500, W=Array([32, Array([260])]))
    font = Dictionary(Encoding=Name("/Identity-H"), DescendantFonts=Array([widths]))
    page.Resources, page.Contents = Dictionary(Font=Dictionary(F=font)), pdf.make_stream(content)
    return page


def test_a_gap_that_could_pass_for_no_space_is_not_rounded():
    def gaps(page):
        words = list(invisible_words(pikepdf.parse_content_stream(page), page.Resources.Font))
        ends = [word.matrix[4] + word.width * (1 - word.blank / word.natural) for word in words]
        return np.array([word.matrix[4] for word in words[1:]]) - ends[:-1]

    stretches = np.random.default_rng(0).uniform(0.5, 0.65, 80)
    lefts = np.cumsum(9 * 1.26 * stretches) - 9 * 1.26 * stretches
    words = (b"%.5f 0 0 1 %.5f 9 Tm <000100020020> Tj " % pair for pair in zip(stretches, lefts, strict=True))
    with pikepdf.new() as pdf:
        page = page_with(pdf, b"q BT 3 Tr /F 9 Tf %s ET Q" % b"".join(words))
        before = gaps(page)
        compact(page)
        assert b"TJ" in page.Contents.read_bytes()
        assert np.abs(gaps(page) - before).max() < 0.03


@pytest.mark.parametrize(
    "block",
    [
        b"q BT /F 9 Tf 9 9 Td <0001> Tj ET Q ",
        b"BT 3 Tr /F 9 Tf 9 9 Td <0001> Tj ET ",
        b"q 5 Tc BT 3 Tr /F 9 Tf 9 9 Td <0001> Tj ET Q ",
        b"q 9 0 0 9 0 0 cm BT 3 Tr /F 9 Tf 9 9 Td <0001> Tj ET Q ",
    ],
    ids=["visible", "its state is inherited", "spaced", "magnified"],
)
def test_text_that_is_not_a_plain_layer_is_left(block):
    with pikepdf.new() as pdf:
        page = page_with(pdf, block * 500)
        compact(page)
        assert page.Contents.read_bytes() == block * 500


@pytest.mark.hosts
def test_compression_without_ocr(tmp_path):
    colour_page().convert("L").save(source := tmp_path / "grey.jpg", dpi=(300, 300), quality=90)
    output = run(source, tesseract_timeout=0)
    assert first_image(output)["layering"] != "none"
    assert output.stat().st_size < source.stat().st_size / 4
    assert not text(output).strip()


@pytest.mark.skipif(BEFORE_17, reason="no options object can be passed in")
@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.hosts
def test_one_job_leaves_nothing_for_the_next(tmp_path, copied):
    """The first job fails before it starts; the others are a picture, a PDF and a picture."""
    names = ["refused.tif", "first.tif", "second.pdf", "third.tif"]
    sources = [save_scan(tmp_path / name, [text_page(seed, 2)]) for seed, name in enumerate(names)]
    output = tmp_path / "out.pdf"
    options = ocrmypdf.OcrOptions(
        input_file=sources[0], output_file=tmp_path / "no" / "out.pdf", image_dpi=200, ocr_engine="none"
    )
    options.extra_attrs |= {"docrestore_mode": "generic", "docrestore_report": output.with_suffix(".json")}
    with pytest.raises(OutputFileAccessError):
        ocrmypdf.ocr(options)
    options.output_file = output
    for source in sources[1:]:
        options.input_file = source
        for _ in range(2):
            ocrmypdf.ocr(options)
            [named] = record(output)["inputs"]
            assert (named["name"], named["sha256"]) == (source.name, sha256(source.read_bytes()).hexdigest())
            assert first_image(output)["dpi"] == (200 if source.suffix == ".tif" else 300)
            options = options.model_copy() if copied else options
    assert not [key for key in options.extra_attrs if "_docrestore" in key]
