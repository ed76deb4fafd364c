"""No character changes: look-alikes, Tesseract's reading, and what the guard does about a difference."""

from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

from ocrmypdf_docrestore.guard import Reader, Reading, ReadingError, Word
from ocrmypdf_docrestore.imaging.boxes import padded, union, window
from ocrmypdf_docrestore.layers import Scan, Separation, render, render_for_reading
from ocrmypdf_docrestore.pipeline.layering import WORTHWHILE, layer, within
from ocrmypdf_docrestore.pipeline.original import Original
from ocrmypdf_docrestore.pipeline.proofreading import Proofreader
from ocrmypdf_docrestore.pipeline.witness import Witness
from ocrmypdf_docrestore.refusal import RefusalError
from tests.benchmarks import traps
from tests.layers.lookalikes import ALPHABET, Sheet
from tests.layers.pages import LINES, PROSE, Page, ScriptedReader, layered

BOX = (330, 120, 480, 165)


@pytest.mark.parametrize(
    "sheet",
    [
        Sheet("LiberationSans-Regular", 7, 200, None),
        Sheet("LiberationSerif-Regular", 7, 200, 50),
        Sheet("DejaVuSans", 8, 150, 60),
        Sheet("LiberationSerif-Regular", 6, 300, 30),
    ],
    ids=str,
)
def test_look_alikes_are_not_swapped(sheet):
    swaps, clear = sheet.substitutions(render(layered(sheet.pixels, sheet.dpi)))
    assert clear > 0.8 * len(sheet.truth)
    assert swaps == []


def unread():
    return ScriptedReader(Reading((Word("word", BOX, 30),)))


@pytest.mark.parametrize(
    "settings",
    [
        {"font": "LiberationSerif-Italic", "pt": 7, "dpi": 400, "blur": 0.86, "noise": 0.06},
        {"font": "Carlito-Regular", "pt": 14, "dpi": 200, "blur": 0.74, "noise": 0.05, "script": "accents"},
        {"font": "LiberationSerif-Regular", "pt": 7, "dpi": 200, "blur": 0.53, "noise": 0.08},
        {"font": "Carlito-Regular", "pt": 9, "dpi": 300, "blur": 0.77, "noise": 0.046},
        {"font": "DejaVuSans", "pt": 6, "dpi": 400, "blur": 0.53, "noise": 0.033},
    ],
    ids=lambda settings: settings["font"],
)
def test_look_alikes_that_tesseract_cannot_read_keep_their_weight(tmp_path, settings):
    sheet = traps.Sheet(**settings, seed=5, pages=1, rows=5, columns=36, threshold=0.5, rare=0.3)
    traps.write_grey(sheet, tmp_path / "sheet.pdf")
    pixels = np.asarray(Image.open(tmp_path / "0.jpg"))
    before, after = (
        traps.darkness(one) > 0.5 for one in (pixels, render(layered(pixels, sheet.dpi, reader=unread())))
    )
    swaps, clear = sheet.substitutions([after])
    assert (swaps, clear > 100) == ([], True)
    assert after.sum() == pytest.approx(before.sum(), rel=0.1)


def test_evenly_spaced_print_is_not_cut_too_boldly(tmp_path):
    sheet = traps.Sheet(
        "DejaVuSerif",
        6,
        300,
        822644569,
        1,
        blur=0.88,
        noise=0.102,
        threshold=0.5,
        script="accents",
        rare=0.013,
    )
    traps.write_grey(sheet, tmp_path / "sheet.pdf")
    separation = Separation.of(Scan.of(np.asarray(Image.open(tmp_path / "0.jpg")), sheet.dpi), vouched=[])
    shown = render(separation.build(separation.cheapest_plan()))
    swaps, clear = sheet.substitutions([traps.darkness(shown) > 0.5])
    assert (swaps, clear > 1000) == ([], True)


@pytest.mark.parametrize(
    ("text", "is_bold"), [("harbour", True), ("3,860", False), ("I", False), ("ěř", False)]
)
def test_only_words_of_the_language_are_traced_more_boldly_than_they_were_scanned(text, is_bold):
    pixels = Page(height=1.6).text().scan(grey=True)
    reading = Reading((Word(text, PROSE.box, 95), Word("legible", (0, 0, 1, 1), 75)))
    scan = Scan.of(pixels, 300)
    ink = Separation.of(scan, Proofreader.of(scan, Witness(ScriptedReader(reading))).vouched_words()).ink.ink
    assert (ink.sum() > 1.1 * (pixels < 140).sum()) == is_bold


def test_a_page_that_tesseract_cannot_read_still_gets_a_stencil():
    assert layered(Page(height=1.6).text(pt=9).scan(grey=True), reader=unread()).stencils


def test_the_look_alike_judge_sees_a_swap():
    sheet = Sheet("LiberationSans-Regular", 7, 200, None)
    page = sheet.pixels.copy()
    cells = page.reshape(sheet.rows, sheet.cell[0], sheet.columns, -1).swapaxes(1, 2)
    six, eight = (divmod(list(sheet.truth).index(ALPHABET.index(char)), sheet.columns) for char in "68")
    cells[six] = cells[eight]
    assert sheet.substitutions(page)[0] == ["6>8"]


@pytest.mark.parametrize(("dpi", "pt", "quality"), [(150, 12, 60), (200, 9, 40), (300, 7, 75)])
def test_tesseract_misses_no_more_words_than_in_the_source(dpi, pt, quality):
    def missed(grey):
        read = Counter(word.text for word in Reader().read(grey, 300).words)
        return (Counter(" ".join(LINES).split()) - read).total()

    pixels = Page(height=1.8, dpi=dpi, paper=(235, 235, 235)).text(pt=pt).scan(quality=quality, grey=True)
    shown = render_for_reading(layered(pixels, dpi, reader=Reader()))
    assert missed(shown) <= missed(cv2.resize(pixels, shown.shape[::-1])) < 10


@pytest.fixture(scope="module")
def pixels():
    return Page(height=1.6).text().scan(grey=True)


def reads(first, *crops, confidence=95):
    """The page's word is read as `first`, and then as `crops`: in the layers, in the source, and so on."""
    return ScriptedReader(Reading((Word(first, BOX, confidence), PROSE)), *crops)


@pytest.mark.parametrize(
    ("before", "after", "confidence"), [("cost", "cast", 95), ("3,860.50", "3,86050", 72), (".5", "5", 90)]
)
def test_a_word_that_no_stencil_keeps_is_shown_as_the_source_has_it(pixels, before, after, confidence):
    layering = layered(pixels, reader=reads(before, after, before, after, before, confidence=confidence))
    assert cv2.PSNR(pixels[window(BOX)], render(layering)[window(BOX)]) > 31
    [patches] = layering.patches
    assert union([patches.box, padded(BOX, 32)]) == padded(BOX, 32)


def test_a_changed_word_first_gets_a_better_stencil(pixels):
    usual, better = layered(pixels), layered(pixels, reader=reads("cost", "cast", "cost", "cost"))
    changed = usual.stencils[0].ink != better.stencils[0].ink
    assert changed.sum() == changed[window(padded(BOX, 32))].sum() > 0
    assert not better.patches


@pytest.mark.parametrize(
    ("first", "after", "before", "confidence"),
    [
        ("58|", "58]", "58|", 95),
        ("‘Try", "Try", "‘Try", 95),
        ("ANA", "AIA", "ANA", 60),
        ("cost", "cast", "cast", 95),
    ],
)
def test_rules_guesses_and_the_crop_itself_cost_nothing(pixels, first, after, before, confidence):
    assert layered(pixels, reader=reads(first, after, before, confidence=confidence)).is_ink_alone


def test_however_many_words_read_differently_the_rest_is_traced(pixels):
    words = Reading((PROSE, *(Word("harbour", (x, 60, x + 20, 100), 95) for x in range(0, 1200, 30))))
    layering = layered(pixels, reader=ScriptedReader(words, *["barbour", "harbour"] * 2))
    assert cv2.PSNR(pixels[60:100, :1190], render(layering)[60:100, :1190]) > 31
    assert layering.stencils[0].ink[130:].sum() == layered(pixels).stencils[0].ink[130:].sum()


def test_a_page_that_cannot_be_read_is_kept(pixels):
    class Broken:
        def read(self, grey, dpi, like=None, known=None):
            raise ReadingError("no such language")

    with pytest.raises(RefusalError, match="no such language"):
        layered(pixels, reader=Broken())


def test_a_page_that_no_spending_mends_is_kept(pixels):
    blank = layered(np.full_like(pixels, 250))
    with pytest.raises(RefusalError, match="a mark is lost"):
        layer(Original(pixels, 300), Witness(ScriptedReader()), propose=lambda *_: blank)


def test_layers_that_outgrow_their_image_are_given_up():
    grain = np.random.default_rng(0).integers(0, 200, (400, 400), np.uint8)
    pixels, sizes = np.pad(grain, 200, constant_values=250), []

    def build(separation, plan):
        sizes.append((layering := separation.build(plan)).colour_bytes)
        return layering

    def layered_within(most_bytes):
        sizes.clear()
        return layer(Original(pixels, 300), Witness(ScriptedReader()), within(most_bytes, build))

    needed = layered_within(pixels.size).colour_bytes
    with pytest.raises(RefusalError, match="hardly any smaller"):
        layered_within(needed // 2)
    assert max(sizes[:-1]) < WORTHWHILE * (needed // 2) <= sizes[-1]


def test_an_eight_with_a_pale_waist_does_not_become_a_zero():
    page = Page(height=2.0).text()
    for x in range(100, 700, 60):
        cv2.rectangle(page.light, (x, 500), (x + 9, 530), (60,) * 3, 2)
        page.light[514:517, x + 2 : x + 8] = 190
    pixels = page.scan(grey=True)
    waists = np.s_[515, 104:700:60]
    assert (250.0 - render(layered(pixels))[waists] > 0.7 * (250.0 - pixels[waists])).all()
