"""Hidden words that a flat page contradicts are taken out, and no others."""

import numpy as np
import pikepdf
import pytest
from PIL import Image

from ocrmypdf_docrestore.guard import Reader
from ocrmypdf_docrestore.pdf.content import content_of
from ocrmypdf_docrestore.pdf.textlayer import compact
from ocrmypdf_docrestore.pipeline.withdrawing import withdraw_misread_words
from tests import letters
from tests.jobs import run, text


def grey(amount, turns):
    return Image.fromarray(np.rot90(letters.letter(amount=amount)[:850, :, 0], turns))


@pytest.mark.parametrize(
    ("printed", "turns", "options"),
    [
        ("7,380.50", 0, {}),
        ("1,380.50", 0, {}),
        ("1,380.50", 1, {"rotate_pages": True, "rotate_pages_threshold": 1}),
        ("1,380.50", 0, {"output_type": "pdfa", "pdfa_image_compression": "lossless"}),
    ],
    ids=["right", "wrong", "turned", "after Ghostscript"],
)
def test_only_a_number_that_the_page_contradicts_goes(tmp_path, printed, turns, options):
    grey("7,380.50", turns).save(source := tmp_path / "in.png", dpi=(letters.DPI,) * 2)
    words = text(read := run(source, docrestore=False, optimize=0, **options), "-raw").split()
    assert "7,380.50" in words
    with pikepdf.open(read) as pdf:
        compact(pdf.pages[0])
        content_of(pdf.pages[0]).images[0].image.write(grey(printed, turns).tobytes())
        changed = withdraw_misread_words(pdf, [0], Reader(), tmp_path)
        pdf.save(result := tmp_path / "result.pdf")
    assert changed == [0] * (printed not in words)
    assert text(result, "-raw").split() == [word for word in words if word != "7,380.50" or word == printed]
