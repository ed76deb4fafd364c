import numpy as np
import pytest

from ocrmypdf_docrestore.guard import Reader, Reading, ReadingError, Word, compare
from tests.scans import prose, text_page


def line(*texts):
    return Reading(
        tuple(Word(text, (100 * n, 0, 100 * n + 80, 30), 90) for n, text in enumerate(texts) if text)
    )


def test_reading_order_is_no_difference():
    before = line("total", "68")
    assert compare(before, Reading(before.words[::-1])).differences == ()


def test_changed_lost_and_new_words_are_all_found():
    result = compare(line("total", "68", "due", ""), line("total", "88", "", "now"))
    assert [(place.before, place.after) for place in result.differences] == [
        ("68", "88"),
        ("due", ""),
        ("", "now"),
    ]
    assert result.cer == 7 / 10


def test_a_split_word_is_one_difference():
    halves = Reading((Word("12", (0, 0, 35, 30), 90), Word("50", (45, 0, 80, 30), 90)))
    [place] = compare(line("12.50"), halves).differences
    assert (place.before, place.after, place.box) == ("12.50", "12 50", (0, 0, 80, 30))


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_page_is_read_with_boxes_on_its_ink(turns):
    ink = np.rot90(text_page(), turns)
    words = Reader().read(255 - 255 * ink, 300).words
    assert {text.split()[-1] for text in prose(10)} <= {word.text for word in words}
    covered = sum(
        ink[top:bottom, left:right].sum() for left, top, right, bottom in (word.box for word in words)
    )
    assert covered > 0.98 * ink.sum()


def test_a_missing_language_is_an_error_with_tesseracts_words():
    with pytest.raises(ReadingError, match="klingon"):
        Reader(("klingon",)).read(255 - 255 * text_page(), 300)
