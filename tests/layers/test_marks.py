"""Nothing on the page is lost: each kind of mark is looked for where it was drawn."""

import cv2
import numpy as np
import pytest

from ocrmypdf_docrestore.guard import Reading, Word
from ocrmypdf_docrestore.layers import Scan, Separation, render
from ocrmypdf_docrestore.layers.faint import faintest_print
from tests.layers.pages import LINES, PROSE, Page, ScriptedReader, layered

BOX = (0.6, 1.6, 2.0, 2.2)


def light_taken(page, before, pixels):
    """For each channel, the mean darkening of `pixels` on what was drawn since the page was `before`."""
    drawn = (before - page.light).max(axis=2)
    return (before - pixels)[drawn > 0.6 * drawn.max()].mean(axis=0)


MARKS = {
    "faint pencil": lambda page: page.scribble(BOX, (235, 235, 235)),
    "firm pencil": lambda page: page.scribble(BOX, (140, 140, 140), 0.02),
    "pencil through text": lambda page: page.scribble((0.5, 0.7, 2.0, 0.95), (215, 215, 215)),
    "red crayon": lambda page: page.scribble(BOX, (245, 170, 160), 0.02),
    "blue signature": lambda page: page.scribble(BOX, (40, 50, 170)),
    "signature over text": lambda page: page.scribble((0.5, 0.5, 2.0, 1.1), (140, 40, 170), 0.02),
    "red seal": lambda page: page.seal((1.0, 0.9, 2.0, 1.9), (230, 50, 60)),
    "pale yellow highlighter": lambda page: page.box((0.5, 0.41, 1.6, 0.54), (255, 255, 230)),
    "pink highlighter": lambda page: page.box((0.5, 0.41, 1.6, 0.54), (255, 200, 225)),
    "grey shading": lambda page: page.box((0.2, 0.59, 4.5, 0.76), (235, 235, 235)),
    "red text": lambda page: page.text(LINES[:1], y=1.7, colour=(200, 30, 30)),
    "green text": lambda page: page.text(LINES[1:2], y=1.7, colour=(20, 110, 50)),
    "light grey text": lambda page: page.text(LINES[1:2], y=1.7, colour=(200, 200, 200)),
}


@pytest.mark.parametrize("dpi", [200, 300])
@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_keeps_its_strength_and_colour(mark, dpi):
    page = Page(height=2.4, dpi=dpi).text()
    before = page.light.copy()
    pixels = MARKS[mark](page).scan()
    wanted = light_taken(page, before, pixels)
    kept = light_taken(page, before, render(layered(pixels, dpi)))
    assert np.abs(kept - wanted).max() < 0.3 * wanted.max()


def test_pale_ruling_stays_from_end_to_end():
    page = Page().text()
    for y in np.arange(1.6, 2.9, 0.2):
        page.box((0.2, y, 4.8, y + 0.013), (243, 247, 250))
    pixels = page.scan()
    shown = render(layered(pixels))

    def depths(image):
        """For each line, in each stretch of 0.2 inch."""
        grey = image[450:870, 90:1410].mean(axis=2).reshape(7, 60, 22, 60).mean(axis=3)
        return np.median(grey, axis=1) - grey[:, 30:34].mean(axis=1)

    assert (depths(shown) > 0.5 * depths(pixels)).all()


@pytest.mark.parametrize("dpi", [200, 300])
@pytest.mark.parametrize("level", [25, 150, 200])
def test_every_decimal_point_stays_however_faint(level, dpi):
    page = Page(dpi=dpi).text().text(["12  50     " * 6], y=1.8, pt=7)
    before = page.light.copy()
    step, start = (page.font(7).getlength(text) / page.unit for text in ("12  50     ", "12 "))
    with page.ink((level,) * 3) as draw:
        for index in range(6):
            draw.text(page.at(0.3 + index * step + start - 0.012, 1.8), ".", 255, page.font(9))
    count, points = cv2.connectedComponents(
        ((before - page.light)[..., 0] > (250 - level) / 2).view(np.uint8)
    )
    pixels = page.scan(grey=True)
    shown = render(layered(pixels, dpi))
    assert count == 7
    for point in range(1, count):
        assert 250 - shown[points == point].mean() > (250 - pixels[points == point].mean()) / 2


@pytest.mark.parametrize("dpi", [200, 300])
def test_an_eight_with_a_faded_side_does_not_become_a_three(dpi):
    def digits(char, level):
        lines = [" ".join(char * 10)]
        return Page(dpi=dpi).text().text(lines, y=1.8, colour=(level,) * 3, font="LiberationSans-Regular")

    page = digits("3", 25)
    before = page.light.copy()
    page.light = np.minimum(before, digits("8", 180).light)
    pixels = page.scan()
    kept = light_taken(page, before, render(layered(pixels, dpi)))
    assert kept.mean() > 0.8 * light_taken(page, before, pixels).mean()


def test_a_photograph_stays_whole_and_out_of_the_stencil():
    page = Page().text().photograph((0.5, 1.5, 2.5, 2.8)).box((0.4, 0, 0.5, 0.1), (255, 255, 255))
    page.light[page.within((1.0, 1.5, 1.6, 1.9))] = 250  # sky, as light as the paper, with a wire across it
    pixels = page.box((1.0, 1.7, 1.6, 1.71), (30, 30, 30)).scan()
    layering, area = layered(pixels), page.within((0.5, 1.5, 2.5, 2.8))
    assert not layering.stencils[0].ink[area].any()
    assert cv2.PSNR(pixels[area], render(layering)[area]) > 34


def test_light_text_on_a_dark_bar_stays_sharp():
    page = Page().text().box((0.2, 1.7, 4.6, 2.0), (30, 40, 110))
    letters = Page(paper=(255, 255, 255)).text(LINES[1:2], y=1.77, colour=(0, 0, 0)).light / 255
    page.light = page.light * letters + 250 * (1 - letters)
    pixels, area = page.scan(), page.within((0.2, 1.7, 4.6, 2.0))
    assert (
        cv2.PSNR(*(cv2.GaussianBlur(page, (0, 0), 1)[area] for page in (pixels, render(layered(pixels)))))
        > 28
    )


def test_coloured_paper_keeps_its_tone():
    layering = layered(Page(paper=(245, 225, 170)).text().scan())
    assert np.abs(render(layering)[-100:].mean(axis=(0, 1)) - (245, 225, 170)).max() < 3


@pytest.mark.parametrize(("dpi", "grey"), [(200, False), (300, False), (300, True), (600, True)])
def test_black_ink_on_plain_paper_is_ink_alone(dpi, grey):
    layering = layered(Page(height=1.6, dpi=dpi).text().scan(grey=grey), dpi)
    assert layering.is_ink_alone
    assert layering.colour_bytes == 0
    assert layering.stencils[0].dpi == max(dpi, 300)


@pytest.mark.parametrize(("dpi", "pt"), [(100, 10), (150, 9), (200, 7)])
def test_print_that_tracing_would_clog_keeps_its_pixels(dpi, pt):
    pixels = Page(dpi=dpi).text(LINES * 2, pt=pt).scan(blur=0.8)
    layering = layered(pixels, dpi)
    assert layering.stencils == ()
    assert cv2.PSNR(pixels, render(layering)) > 33


def test_a_smudge_on_a_blank_page_is_not_traced():
    pixels = Page().scribble((1, 1, 1.4, 1.2), (90, 90, 90), 0.04).scan(blur=5)
    layering = layered(pixels)
    assert layering.stencils == ()
    assert cv2.PSNR(pixels, render(layering)) > 36


@pytest.mark.parametrize(
    ("speck", "colour", "word", "is_dirt"),
    [
        ((3.0, 2.0, 3.02, 2.02), (190, 190, 190), "The", True),
        ((0, 0, 0.04, 3), (215, 215, 215), "The", True),
        ((0.33, 0.17, 0.35, 0.19), (190, 190, 190), "750", False),
        ((3.0, 2.0, 3.01, 2.13), (210, 210, 210), "The", False),
        ((3.0, 2.0, 3.012, 2.07), (200, 200, 200), "The", False),
        ((3.0, 2.0, 3.04, 2.04), (255, 150, 150), "The", False),
    ],
    ids=["dust", "the sheet's edge", "beside a number", "a tick", "as long as a character", "a red dot"],
)
def test_only_dirt_is_dropped_for_ink_alone(speck, colour, word, is_dirt):
    rest = (Word(PROSE.text, box, 90) for box in ((180, 0, 1500, 480), (0, 115, 180, 480)))
    reading = Reading((Word(word, (85, 60, 170, 105), 95), *rest))
    pixels = Page().text().box(speck, colour).scan()
    assert layered(pixels, reader=ScriptedReader(reading)).is_ink_alone == is_dirt


def test_a_blank_page_has_no_stencil():
    layering = layered(Page().scan())
    assert (layering.stencils, layering.marks, layering.patches) == ((), None, ())


def test_a_cameras_72_dpi_is_not_believed():
    pixels = Page().text().scan()
    assert layered(pixels, 72).stencils[0].ink.shape[0] < 2 * len(pixels)


@pytest.mark.parametrize("shape", [(33, 33), (35, 901, 3), (777, 41)])
@pytest.mark.parametrize("dpi", [50, 300, 450, 1200])
@pytest.mark.parametrize("level", [0, 255])
def test_odd_sizes_and_flat_images(shape, dpi, level):
    pixels = np.full(shape, level, np.uint8)
    assert np.abs(render(layered(pixels, dpi)).astype(int) - level).max() <= 1


def test_bilevel_keeps_pencil_and_light_text_in_one_bit():
    page = Page().text().box((2.4, 1.6, 4.6, 2.2), (20, 20, 60))
    page.light[page.within((3.0, 1.9, 4.0, 1.92))] = 250
    before = page.light.copy()
    layering = layered(page.scribble(BOX, (205, 205, 205)).scan(), bilevel=True)
    ink = layering.stencils[0].ink
    assert layering.is_ink_alone
    assert ink[(before - page.light)[..., 0] > 30].mean() > 0.9
    assert ink[page.within((2.5, 1.65, 4.5, 1.85))].mean() > 0.98
    assert ink[page.within((3.1, 1.905, 3.9, 1.915))].mean() < 0.05
    assert not ink[page.within((0.2, 2.4, 4.8, 2.9))].any()


def test_bold_print_that_is_barely_darker_than_the_paper_stays_whole():
    page = Page(height=2.4).text()
    before = page.light.copy()
    pixels = page.text(["order 7555.84"], y=1.7, pt=14, colour=(247,) * 3, font="DejaVuSans-Bold").scan()
    wanted, kept = (light_taken(page, before, image).mean() for image in (pixels, render(layered(pixels))))
    assert kept > 0.75 * wanted


@pytest.mark.parametrize(("stem", "bar"), [(1, 0.16), (0.55, 0.06)])
def test_the_faded_bars_of_thermal_print_stay(stem, bar):
    """Only the stems of DEBIT are dark enough to trace, and alone they would read as other letters."""
    page = Page(height=2.2).text()
    clean = page.light.copy()
    page.text(["DEBIT EFTPOS TELLER"], y=1.6, pt=12, font="LiberationSans-Regular")
    taken = clean - page.light
    stems = cv2.morphologyEx(taken, cv2.MORPH_OPEN, np.ones((12, 1), np.uint8))
    page.light = clean - np.maximum(stem * stems, bar * taken)
    bars = cv2.dilate(stems, np.ones((7, 7), np.uint8))[..., 0] < 20
    bars &= taken[..., 0] > 150
    pixels = page.scan(grey=True)
    assert 250 - render(layered(pixels))[bars].mean() > 0.7 * (250 - pixels[bars].mean())


def test_bilevel_is_forced_even_where_it_blackens_a_stain():
    pixels = (
        Page().text().photograph((0.5, 1.5, 2.5, 2.8)).scribble((3, 2, 4.5, 2.6), (222,) * 3, 0.03).scan()
    )
    assert layered(pixels, bilevel=True).is_ink_alone


def test_a_drawing_in_several_tones_keeps_each_of_them():
    pixels = np.full((600, 900), 255, np.uint8)
    for row, level in enumerate([0, 130] * 12):
        cv2.line(pixels, (50, 30 + 14 * row), (850, 200 + 14 * row), level, 2, cv2.LINE_AA)
    cv2.line(pixels, (50, 400), (850, 570), 0, 9, cv2.LINE_AA)
    cv2.line(pixels, (50, 420), (850, 590), 130, 9, cv2.LINE_AA)
    assert cv2.PSNR(pixels, render(layered(pixels))) > 30


def test_pencil_among_green_rules_stays_grey():
    page = Page(paper=(233, 229, 180))
    for y in range(40, 500, 40):
        cv2.line(page.light, (30, y), (1470, y), (70, 105, 65), 4)
    for x in range(100, 700, 60):
        cv2.ellipse(page.light, (x, 720), (20, 35), 10, 0, 300, (112, 112, 98), 5)
    pixels = page.scan()
    strokes = cv2.erode((pixels[..., 0] < 140).view(np.uint8), np.ones((3, 3)))[600:] > 0
    red, green, _ = render(layered(pixels))[600:][strokes].mean(axis=0)
    assert abs(green - red) < 6


def test_rows_that_a_grey_scan_shows_barely_highlighted_stay_apart_from_the_others():
    page, tops = Page(height=3.0, paper=(253, 253, 253)), np.arange(0.3, 2.6, 0.18)
    chosen = np.isin(np.arange(len(tops)), (1, 3, 4, 5, 7, 8, 11))
    for top in tops[chosen]:
        page.box((0.3, top, 4.7, top + 0.18), (250, 250, 250))
    shown = render(layered(page.text(LINES[:1], y=0.05).scan(noise=1, quality=90, grey=True)))
    rows = np.array([shown[page.within((0.6, top + 0.05, 4.4, top + 0.13))].mean() for top in tops])
    assert rows[chosen].max() + 3 < rows[~chosen].min()


def test_small_pale_letters_among_black_keep_their_palest_strokes_in_a_coarse_scan():
    page = Page(height=2.4, dpi=200, paper=(255, 255, 255)).text(font="LiberationSans-Bold", colour=(0, 0, 0))
    pixels = page.scan(blur=0.3, noise=1, quality=95, grey=True)
    for x in range(100, 700, 12):  # With a gap in its right side, each O is a C.
        pixels[350:361, x : x + 8] = 40
        pixels[352:359, x + 2 : x + 7] = 255
        pixels[354:357, x + 7] = 170
    pixels[345:347, 50:800] = pixels[364:366, 50:800] = 0
    separation = Separation.of(Scan.of(pixels, 200), vouched=[])
    layering = separation.build(separation.cheapest_plan())  # The gate does not resolve all such print.
    assert layering.stencils
    assert (render(layering)[355, 107:700:12] < 190).all()


@pytest.mark.parametrize("colour", [(247, 254, 255), (249, 255, 255), (255, 250, 253), (251, 251, 251)])
def test_headings_that_show_through_from_the_back_can_still_be_read(colour):
    page = Page(height=2.6).text()
    before = page.light.copy()
    page.text(["Thank you", "come again"], y=1.5, pt=24, colour=colour, font="DejaVuSans-Bold")
    area, channel = page.within((0.3, 1.5, 2.5, 2.4)), np.argmin(colour)
    shown = render(layered(page.scan(noise=3, quality=90)))
    truth, kept = ((before - image)[area][..., channel] for image in (page.light, shown))
    assert np.corrcoef(cv2.GaussianBlur(truth, (0, 0), 3).ravel(), kept.ravel())[0, 1] > 0.8


def test_a_line_that_a_slip_half_hides_stays_as_it_was():
    page = Page(width=7, height=3, paper=(235, 185, 135)).text(colour=(90, 140, 200))
    for row in range(3):
        page.box((0.2, 2.5 + 0.15 * row, 6.8, 2.508 + 0.15 * row), (190, 190, 190))
    page.light[page.within((0.2, 1.255, 6.5, 2.3))] = 253
    pixels = page.scan()
    edge = page.within((0.3, 1.2, 6.4, 1.3))
    assert np.percentile(np.abs(render(layered(pixels)).astype(int) - pixels)[edge], 99) < 25


def test_pale_print_right_under_a_dense_code_stays():
    page = Page(height=3.2).text()
    modules = np.random.default_rng(0).random((60, 60)) < 0.5
    page.light[page.within((1, 1.5, 2, 2.5))][modules.repeat(5, axis=0).repeat(5, axis=1)] = 30
    before = page.light.copy()
    pixels = page.text(LINES[:3], y=2.49, pt=6, colour=(240,) * 3, font="DejaVuSans").scan(
        noise=1, quality=90
    )
    area = page.within((1, 2.52, 2, 2.56))
    truth, shown = ((before - image)[area][..., 1] for image in (page.light, render(layered(pixels))))
    assert np.corrcoef(cv2.GaussianBlur(truth, (0, 0), 1.5).ravel(), shown.ravel())[0, 1] > 0.8


def test_a_stroke_that_shows_through_ruled_paper_does_not_become_a_rule():
    page = Page(width=6).text()
    for row in range(5):
        page.box((0, 1.6 + 0.28 * row, 6, 1.612 + 0.28 * row), (130, 160, 230))
    pixels = page.box((2, 1.7, 2.02, 2.3), (225, 225, 225)).scan(blur=1.2)
    stroke = page.within((2, 1.95, 2.02, 2.1))
    shown = render(layered(pixels))[stroke].mean(axis=(0, 1))
    assert shown == pytest.approx(pixels[stroke].mean(axis=(0, 1)), abs=8)


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("colour", [(170, 30, 40), (50, 70, 200), (110, 110, 110)])
def test_a_lone_digit_stays_under_a_bold_stamp(colour, grey):
    page = Page(height=2.2).text().box((1, 1.8, 2, 1.86), colour)
    bare = page.light.copy()
    pixels = page.text(["3"], 1.5, 1.75, 8).scan(grey=grey)
    bar = page.within((1.4, 1.81, 1.7, 1.85))
    digit = (page.light < 0.5 * bare)[bar].all(axis=2)
    wanted, kept = (
        np.median(image[bar][~digit].mean(axis=-1)) - image[bar][digit].mean()
        for image in (np.atleast_3d(pixels), np.atleast_3d(render(layered(pixels))))
    )
    assert wanted > 20 and kept > 0.8 * wanted


@pytest.mark.parametrize("colour", [(255, 255, 150), (190, 255, 190)])
def test_small_digits_in_a_pale_colour_keep_their_shapes(colour):
    page = Page(height=2.2).text().text(["38.56"], 1, 1.8, colour=colour)
    pixels = page.scan(quality=90)
    digits = page.within((1, 1.8, 1.35, 1.95))
    seen, shown = (image[digits][..., 2].ravel() for image in (pixels, render(layered(pixels))))
    assert np.corrcoef(seen, shown)[0, 1] > 0.92


def test_the_faintest_print_is_found_on_a_small_sheet_on_a_dark_desk():
    page = Page(height=2.2, dpi=150).text(["transfer 3539.44"] * 2, 1, 0.8, colour=(241, 241, 241))
    sheet = page.scan(noise=1, quality=92, grey=True)
    alone, on_desk = (
        faintest_print(pixels, np.zeros_like(pixels), 150)[:25].sum()
        for pixels in (sheet, np.pad(sheet, ((0, 450), (0, 0)), constant_values=70))
    )
    assert on_desk > 0.7 * alone > 0
