"""No character changes: look-alikes, Tesseract's reading, and what the guard does about a difference."""

from collections import Counter

import cv2
import numpy as np
import pytest

from ocrmypdf_docrestore.guard import Reader, Reading, ReadingError, Word
from ocrmypdf_docrestore.layers import render, render_for_reading
from ocrmypdf_docrestore.pipeline.layering import layer
from ocrmypdf_docrestore.pipeline.original import Original
from ocrmypdf_docrestore.refusal import RefusalError
from tests.layers.lookalikes import ALPHABET, Sheet
from tests.layers.pages import LINES, Page, ScriptedReader, layered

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


def reads(before, after, confidence=95):
    return ScriptedReader(*(Reading((Word(text, BOX, confidence),)) for text in (before, after)))


@pytest.mark.parametrize(
    ("before", "after", "confidence"), [("cost", "cast", 95), ("3,860.50", "3,86050", 72), (".5", "5", 90)]
)
def test_a_changed_word_is_shown_as_the_source_has_it(pixels, before, after, confidence):
    left, top, right, bottom = BOX
    shown = render(layered(pixels, reader=reads(before, after, confidence)))
    assert cv2.PSNR(pixels[top:bottom, left:right], shown[top:bottom, left:right]) > 31


@pytest.mark.parametrize(
    ("before", "after", "confidence"), [("58|", "58]", 95), ("‘Try", "Try", 95), ("ANA", "AIA", 60)]
)
def test_rules_and_guesses_cost_nothing(pixels, before, after, confidence):
    assert layered(pixels, reader=reads(before, after, confidence)).is_ink_alone


@pytest.mark.parametrize("bilevel", [False, True])
def test_a_page_that_reads_differently_is_kept(pixels, bilevel):
    words = Reading(tuple(Word("harbour", (x, 60, x + 20, 100), 95) for x in range(0, 1200, 30)))
    with pytest.raises(RefusalError, match="reads differently"):
        layered(pixels, bilevel=bilevel, reader=ScriptedReader(words, Reading(())))


def test_a_few_words_that_all_read_differently_are_not_traced(pixels):
    words = Reading(tuple(Word("harbour", (x, 60, x + 90, 100), 95) for x in range(0, 1000, 100)))
    assert layered(pixels, reader=ScriptedReader(words, Reading(()))).stencils == ()


def test_print_that_reads_less_surely_when_traced_is_not_traced(pixels):
    def reading(confidence):
        return Reading(
            tuple(Word("breakwater", (x, 60, x + 30, 100), confidence) for x in range(0, 1000, 40))
        )

    layering = layered(pixels, reader=ScriptedReader(reading(80), reading(75)))
    assert layering.stencils == ()
    assert cv2.PSNR(pixels, render(layering)) > 33
    assert layered(pixels, reader=ScriptedReader(reading(80), reading(79))).is_ink_alone


def test_one_long_changed_word_does_not_cost_the_page_its_stencil(pixels):
    words = tuple(Word("breakwater", (x, 200, x + 20, 240), 95) for x in range(0, 1200, 30))
    readings = (Reading((*words, Word(letter * 40, BOX, 95))) for letter in "ab")
    assert layered(pixels, reader=ScriptedReader(*readings)).stencils


def test_a_page_that_cannot_be_read_is_kept(pixels):
    class Broken:
        def read(self, grey, dpi, like=None):
            raise ReadingError("no such language")

    with pytest.raises(RefusalError, match="no such language"):
        layered(pixels, reader=Broken())


def test_a_page_that_no_spending_mends_is_kept(pixels):
    blank = layered(np.full_like(pixels, 250))
    with pytest.raises(RefusalError, match="a mark is lost"):
        layer(Original(pixels, 300), ScriptedReader(), propose=lambda *_: blank)
