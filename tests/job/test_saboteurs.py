"""Whatever a step proposes, the job stores a page that has lost nothing. The judge here is not the gate."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from ocrmypdf_docrestore import restore
from ocrmypdf_docrestore.dewarp import FlatPage, Flattening
from ocrmypdf_docrestore.glyphs import Page
from ocrmypdf_docrestore.layers import Scan, Separation
from ocrmypdf_docrestore.pdf.pdfium import render
from ocrmypdf_docrestore.pipeline.steps import Steps, using
from tests.decoders import poppler
from tests.jobs import first_image, reasons, record, run, without_ocr
from tests.letters import AMOUNT, DPI, MARKS, PAPER, SIZE, captured, letter, photo, true_map
from tests.promise import broken_clauses
from tests.scans import save_scan, text_page

SABOTAGE = {
    "erases pencil": (lambda: letter(without=("pencil",)), MARKS["pencil"]),
    "crops a margin": (lambda: letter(without=("note in the margin",)), MARKS["note in the margin"]),
    "whitens a panel": (lambda: letter(without=("pale panel",)), MARKS["pale panel"]),
    "swaps a digit": (lambda: letter(amount="1,880.50"), AMOUNT),
}


def saved(pixels, path):
    Image.fromarray(pixels).save(path, dpi=(DPI, DPI), quality=92)
    return path


def kept_share(output, sabotage):
    """How much of what the saboteur took is on the page: 1 if it is as printed, 0 if it is as sabotaged."""
    damaged, (left, top, right, bottom) = SABOTAGE[sabotage]
    area = np.s_[top - 20 : bottom + 9, left - 20 : right + 9]
    shown = cv2.resize(render(output, 0, DPI), SIZE)
    true, false, seen = (
        cv2.GaussianBlur(page[area].mean(axis=2), (0, 0), 1) for page in (letter(), damaged(), shown)
    )
    terms = np.stack([false.ravel(), (true - false).ravel(), np.ones(true.size)], axis=1)
    light, taken, _ = np.linalg.lstsq(terms, seen.ravel(), rcond=None)[0]
    return taken / light if false.std() > 5 else taken * np.mean(PAPER) / np.percentile(seen, 90)


@pytest.mark.parametrize("sabotage", SABOTAGE)
def test_the_judge_sees_the_sabotage(tmp_path, sabotage):
    for page, share in ((letter(), 1), (SABOTAGE[sabotage][0](), 0)):
        Image.fromarray(captured(page)).save(file := io.BytesIO(), "PDF", resolution=DPI, quality=92)
        assert kept_share(file.getvalue(), sabotage) == pytest.approx(share, abs=0.25)


@pytest.mark.parametrize("sabotage", SABOTAGE)
def test_layers_of_a_damaged_page_are_not_stored(tmp_path, sabotage):
    damaged = Separation.of(Scan.of(captured(SABOTAGE[sabotage][0]()), DPI))
    with using(Steps(layer=lambda _, plan: damaged.build(plan))):
        output = without_ocr(saved(captured(letter()), tmp_path / "scan.jpg"), docrestore_dewarp="off")
    assert "not layered: in the layers" in reasons(output)
    assert kept_share(output, sabotage) > 0.7


def test_layers_that_fail_in_one_place_are_mended_there(tmp_path):
    """The stencil has the wrong digit, and the other layers are honest."""
    wrong = Separation.of(Scan.of(captured(SABOTAGE["swaps a digit"][0]()), DPI))
    with using(
        Steps(
            layer=lambda honest, plan: replace(honest, ink=wrong.ink, unsmoothed=wrong.unsmoothed).build(plan)
        )
    ):
        output = run(saved(captured(letter()), tmp_path / "scan.png"), docrestore_dewarp="off")
    assert first_image(output)["layering"] == "ink over colour"
    assert kept_share(output, "swaps a digit") > 0.7


def proposing(*pages):
    def proposals(*_, **__):
        yield from (Flattening((page,), "test", ()) for page in pages)
        yield Flattening((), "untouched", ("there is nothing gentler",))

    return Steps(flatten=proposals)


@pytest.mark.parametrize("sabotage", SABOTAGE)
def test_a_flat_page_that_has_lost_something_is_mended_from_its_photo(tmp_path, sabotage):
    with using(proposing(*[FlatPage(captured(SABOTAGE[sabotage][0]()), DPI, true_map())] * 2)):
        output = without_ocr(saved(photo(), tmp_path / "photo.jpg"), docrestore_color="keep")
    assert record(output)["totals"]["flattened"] == 1
    assert kept_share(output, sabotage) > 0.7


def test_a_light_that_wipes_out_much_is_not_mended_but_gives_way(tmp_path):
    bold, gentle = (
        FlatPage(captured(letter(without=lost)), DPI, true_map()) for lost in (("watermark",), ())
    )
    with using(proposing(bold, gentle)):
        output = without_ocr(saved(photo(), tmp_path / "photo.jpg"), docrestore_color="keep")
    assert (record(output)["totals"]["flattened"], reasons(output)) == (1, "test: a mark is lost")


def test_a_cropped_margin_gives_way_to_a_gentler_proposal_and_last_to_the_photo(tmp_path):
    source, whole = saved(photo(), tmp_path / "photo.jpg"), captured(letter())
    cropped = FlatPage(whole[:1504], DPI, true_map(bottom=0.94))
    with using(proposing(cropped, FlatPage(whole, DPI, true_map()))):
        output = without_ocr(source, optimize=3, docrestore_color="keep")
    assert "writing is left outside" in reasons(output)
    assert first_image(output)["height"] == SIZE[1]
    assert kept_share(output, "crops a margin") > 0.7
    assert output.stat().st_size > 0.8 * first_image(output)["bytes_before"]  # -O3 has not saved it again
    with using(proposing(cropped)):
        output = without_ocr(source, docrestore_color="keep")
    assert record(output)["totals"]["flattened"] == 0


def erasing(sheet, *arguments):
    """A restorer that takes the right half off every tenth glyph."""
    restored = restore.restore(sheet, *arguments)
    glyphs = restored.glyphs.copy()
    for start, height, width in glyphs.frames[::10]:
        glyphs.pixels[start : start + height * width].reshape(height, width)[:, width // 2 :] = 0
    return replace(restored, glyphs=glyphs)


def test_a_restorer_that_erases_is_held_to_the_bound(scan):
    with using(Steps(restore=erasing)):
        output = without_ocr(scan)
    assert not broken_clauses(text_page(), poppler(output)[0])


def test_a_restorer_that_crops_a_margin_loses_nothing(tmp_path):
    ink = text_page().copy()
    ink[-20:-10, 50:1200] = 1  # a rule, which is no glyph

    def cropping(sheet, *arguments):
        return replace(restore.restore(sheet, *arguments), rest=Page.whole(np.zeros_like(ink), 300).rest)

    with using(Steps(restore=cropping)):
        output = without_ocr(save_scan(tmp_path / "scan.pdf", [ink]))
    assert first_image(output)["pixels_changed"] > 0
    assert not broken_clauses(ink, poppler(output)[0])


def test_a_restorer_that_erases_part_of_a_stencil_loses_nothing(tmp_path):
    source = saved(captured(letter()), tmp_path / "scan.png")
    with using(Steps(restore=erasing)):
        output = without_ocr(source, docrestore_dewarp="off")
    with using(Steps(restore=lambda sheet, *_: sheet)):
        unrestored = without_ocr(source, "unrestored.pdf", docrestore_dewarp="off")
    stencils = [max(poppler(file), key=np.size) for file in (unrestored, output)]
    assert not broken_clauses(*(ink ^ (ink.mean() > 0.5) for ink in stencils))
