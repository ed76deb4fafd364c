"""The word guard, with a restorer that swaps characters on purpose."""

import os
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytesseract
import pytest
from PIL import Image

from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.guard import Reader, Reading, ReadingError, Word
from ocrmypdf_docrestore.guard.labels import IN_LANGUAGE, ON_LEGIBLE_PAGE, READ, UNWITNESSED, spell
from ocrmypdf_docrestore.guard.words import reread
from ocrmypdf_docrestore.jbig2.bitmaps import join
from ocrmypdf_docrestore.pipeline.guarding import restore_guarded
from ocrmypdf_docrestore.pipeline.witness import Witness
from tests.scans import coverage, prose, scanned, text_page


def grey(ink):
    return 255 - 255 * ink


@dataclass(frozen=True)
class CountingReader(Reader):
    crops: list = field(default_factory=list)

    def read_words(self, crops, dpi):
        self.crops.extend(crops)
        return super().read_words(crops, dpi)


@pytest.fixture(scope="module")
def ledger():
    """A page, its reading, and the character of each glyph."""
    lines = [f"{line} 4675 and 1860" for line in prose(24, words=4)]
    page = Page.of(ink := scanned(coverage(lines), noise=0.05), 300)
    reading = Reader().read(grey(ink), 300)
    return page, reading, spell(reading, page.boxes, page.glyphs.shapes.prod(axis=1)).labels


@dataclass
class Knowing:
    """A witness that has its first reading already."""

    reading: Reading
    reader: Reader = field(default_factory=CountingReader)

    def find_words(self, *_):
        return self.reading


def drawn_as(chosen, model):
    """Return a restorer that draws the `chosen` glyphs with one bitmap, that of `model`."""

    def restorer(page, _):
        numbers = np.arange(page.glyphs.size)
        numbers[chosen] = page.glyphs.size
        return replace(page, glyphs=join([page.glyphs, model]).take(numbers).copy())

    return restorer


def test_a_swap_in_one_word_is_undone(ledger):
    page, reading, labels = ledger
    six, eight = (np.flatnonzero(labels == ord(digit))[:1] for digit in "68")
    [result] = restore_guarded([page], [Knowing(reading)], drawn_as(six, page.glyphs.take(eight))).results
    [word] = result.rolled_back
    assert word.after == word.before.replace("6", "8", 1)
    assert np.array_equal(result.sheet.ink(), page.ink())


def test_a_swap_of_a_whole_entry_is_undone_in_words_that_are_never_read_again(ledger, monkeypatch):
    page, reading, labels = ledger
    monkeypatch.setattr(Page, "within_bound", lambda page: page)  # the bound would catch this too
    sixes, witness = np.flatnonzero(labels == ord("6")), Knowing(reading)
    letter = Page.of(scanned(coverage(["G"]), noise=0), 300).glyphs
    [result] = restore_guarded([page], [witness], drawn_as(sixes, letter)).results
    assert not np.array_equal(result.proposed.ink(), page.ink())
    assert np.array_equal(result.sheet.ink(), page.ink())
    assert len(witness.reader.crops) < len(sixes) / 3


def test_a_sound_restoration_reads_few_words_again_and_keeps_its_changes(ledger):
    page, reading, _ = ledger
    witness = Knowing(reading)
    group = restore_guarded([page], [witness])
    [result] = group.results
    assert 0 < len(witness.reader.crops) < 0.5 * len(reading.words)
    assert (result.sheet.ink() != page.ink()).sum() > 0.9 * (result.proposed.ink() != page.ink()).sum() > 0
    assert group.entries.size


def test_where_nothing_is_read_fewer_glyphs_change(ledger):
    page, reading, _ = ledger
    read, unread = (restore_guarded([page], [Knowing(one)]).results[0] for one in (reading, Reading(())))
    changed = [0 if one == "" else (one.proposed.ink() != page.ink()).sum() for one in (unread, read)]
    assert changed[0] < changed[1] / 2


def test_a_sheet_with_no_witness_keeps_its_pixels(ledger):
    page, reading, _ = ledger
    assert restore_guarded([page, page], [None, Knowing(reading)]).results[0] == ""


@pytest.mark.parametrize("turns", range(4))
def test_glyphs_get_their_characters_whichever_way_the_page_lies(turns):
    upright = scanned(coverage(["bié 72"], face="DejaVuSans", width=300), noise=0)
    word = Word("bié", (40, 60, 125, 125), 95)
    page = Page.of(np.ascontiguousarray(np.rot90(upright, -turns)), 300)
    reading = Reading((word, Word("727", (125, 60, 220, 125), 95))).turned_back(turns, page.shape)
    spelling = spell(reading, page.boxes, page.glyphs.shapes.prod(axis=1))
    found = sorted(
        zip(spelling.characters.tolist(), spelling.labels.tolist(), spelling.words.tolist(), strict=True)
    )
    b, i, e, accented = map(ord, "bieé")
    assert found == [
        (0, 0, 1),
        (0, 0, 1),
        (b, b, 0),
        (i, 0, 0),
        (i, i, 0),
        (accented, 0, 0),
        (accented, e, 0),
    ]


@pytest.mark.parametrize(
    ("printed", "read", "confidence", "standings"),
    [
        ("and", "and", 95, [IN_LANGUAGE] * 3),
        ("of", "of", 80, [IN_LANGUAGE] * 2),
        ("And,", "And,", 95, [READ, IN_LANGUAGE, IN_LANGUAGE, READ]),
        ("Band,", "Baand,", 95, [READ, *[IN_LANGUAGE] * 3, READ]),
        ("a8fe", "a8fe", 95, [READ] * 4),
        ("cafe", "cafés", 95, [UNWITNESSED] * 4),
        ("café", "cafe", 95, [*[IN_LANGUAGE] * 4, UNWITNESSED]),
        ("pin", "pin", 95, [*[IN_LANGUAGE] * 3, READ]),
        ("and", "and", 40, [ON_LEGIBLE_PAGE] * 3),
    ],
)
def test_only_small_letters_of_a_known_word_have_the_language_as_witness(
    printed, read, confidence, standings
):
    page = Page.of(scanned(coverage([printed], face="DejaVuSansMono", width=300), noise=0), 300)
    word, others = Word(read, (0, 0, 300, 190), confidence), Word("elsewhere", (0, 190, 9, 192), 95)
    areas = page.glyphs.shapes.prod(axis=1)
    assert sorted(spell(Reading((word, others)), page.boxes, areas).standings) == sorted(standings)
    assert (
        IN_LANGUAGE not in spell(Reading((word, replace(others, confidence=75))), page.boxes, areas).standings
    )
    junk = replace(others, confidence=20)
    assert set(spell(Reading((word, junk)), page.boxes, areas).standings) == {UNWITNESSED}


def test_the_same_crops_of_two_images_differ_only_where_the_print_does():
    true, false = (grey(scanned(coverage([f"pay {sum} pounds"]), noise=0)) for sum in (4675, 4875))
    [word] = reread(Reader(), true, false, Reader().read(true, 300).words, 300)
    assert (word.before, word.after) == ("4675", "4875")


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """The host's files for a page that it has cleaned and enlarged."""
    folder = tmp_path_factory.mktemp("host")
    seen = cv2.resize(cv2.medianBlur(grey(text_page()), 3), None, fx=4 / 3, fy=4 / 3)
    Image.fromarray(seen).save(folder / "ocr.png", dpi=(400, 400))
    (folder / "ocr.hocr").write_bytes(pytesseract.image_to_pdf_or_hocr(seen, extension="hocr"))
    return folder / "ocr.png", folder / "ocr.hocr"


@pytest.mark.parametrize("turns", [0, 1])
def test_the_hosts_reading_serves_for_a_strip_of_a_cleaned_page(hosts, turns):
    strip = np.ascontiguousarray(np.rot90(text_page()[250:505], turns))
    words = Witness(Reader(("klingon",)), hosts).find_words(grey(strip), 300).words
    assert [word.text for word in words] == " ".join(prose(10)[3:7]).split()
    boxes = (word.box for word in words)
    assert sum(strip[top:bottom, left:right].sum() for left, top, right, bottom in boxes) > 0.9 * strip.sum()


def test_the_hosts_reading_does_not_serve_for_another_page(hosts):
    with pytest.raises(ReadingError, match="klingon"):
        Witness(Reader(("klingon",)), hosts).find_words(grey(text_page(1)), 300)


def test_our_runs_have_one_thread_and_other_users_of_pytesseract_are_undisturbed(tmp_path, monkeypatch):
    (tmp_path / "tesseract").write_text('#!/bin/sh\necho "limit $OMP_THREAD_LIMIT" >&2; exit 1\n')
    (tmp_path / "tesseract").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("OMP_THREAD_LIMIT", "4")
    with pytest.raises(ReadingError, match="limit 1"):
        Reader().read(grey(text_page()), 300)
    with pytest.raises(pytesseract.TesseractError, match="limit 4"):
        pytesseract.image_to_string(grey(text_page()))
    assert os.environ["OMP_THREAD_LIMIT"] == "4"


def test_the_pieces_of_a_broken_letter_are_not_letters_of_the_language():
    boxes = np.array([(x, 0, x + 6, 12) for x in range(0, 100, 10)])
    reading = Reading((Word("nine", (0, 0, 38, 12), 96), Word("units", (40, 0, 98, 12), 96)))
    standings = spell(reading, boxes, np.full(len(boxes), 40)).standings
    assert standings.tolist() == [IN_LANGUAGE] * 4 + [ON_LEGIBLE_PAGE] * 6
