"""Readable photos at a phone's scale, for the fixtures, the tests and the docs."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from ocrmypdf_docrestore.dewarp.warp import CORNERS
from ocrmypdf_docrestore.training import renderer, scenes, stock, surfaces, textures
from ocrmypdf_docrestore.training.canvas import REACH, Canvas, Sheet

PAGE_SIZE = (1488, 2105)  # pixels: A4 at 180 dpi
PAGE_MARGIN = 170  # pixels
PAPER = np.array([0.95, 0.93, 0.88], np.float32)
JPEG_QUALITY = 82

HARBOUR = (
    "The Harbour Survey",
    "The survey began on a cold morning in March, when the tide was low enough to show the whole length of "
    "the old stone pier. Three people walked its edge with a measuring chain, calling numbers to a clerk who "
    "sheltered behind a stack of lobster pots and wrote them down in pencil.",
    "By noon they had found that the pier was 186 metres long, and that its outer end had settled by almost "
    "a hand since the last report. The mortar was sound above the water line. Below it, the sea had worked "
    "its way between the blocks, and several could be rocked with an iron bar.",
    "The committee met on the following Tuesday. Some members wished to rebuild the outer end at once, "
    "before the autumn gales; others thought that the money would be better spent on dredging the channel, "
    "which the larger boats could now enter only for two hours on either side of high water.",
    "In the end they agreed to do a little of both. Forty blocks were ordered from the quarry, and a barge "
    "was hired for the month of August. The clerk was asked to make a fair copy of the figures and to keep "
    "it somewhere dry, so that the next survey would have something to compare.",
)
ORCHARD = (
    "Notes from the Orchard",
    "Apple trees are best planted in late winter, while they are still asleep and the ground is soft. Dig a "
    "hole twice as wide as the roots, drive in a stake on the windward side, and keep the graft well clear "
    "of the soil. Water generously, even if it happens to be raining.",
    "For the first three summers the young tree needs little except room. Keep a circle around the trunk "
    "free from grass, and pick off most of the fruit in June, however promising it looks. Branches that "
    "carry a crop too early will bend, and they never quite recover their shape.",
    "Pruning is simpler than the manuals suggest. Remove whatever is dead, then whatever crosses the middle, "
    "and stop when a pigeon could fly through without touching its wings. A sharp saw leaves a clean wound "
    "that closes by itself within 24 months and wants no paint.",
    "Fruit for keeping should be lifted rather than pulled, and laid on wooden racks in a cool dark shed. "
    "Look it over every week. With luck and a mild autumn, the latest varieties will still be firm and sweet "
    "when the blossom opens again on the trees that bore them.",
)


class Photo(NamedTuple):
    pixels: np.ndarray  # height × width × 3 bytes
    grid: np.ndarray  # the true backward map


def typeset(text: tuple[str, ...]) -> np.ndarray:
    """A title and justified paragraphs on an A4 page, as float RGB."""
    page = Image.new("L", PAGE_SIZE, 255)
    draw, width = ImageDraw.Draw(page), PAGE_SIZE[0] - 2 * PAGE_MARGIN
    title_font = ImageFont.truetype("LiberationSerif-Bold.ttf", 76)
    font = ImageFont.truetype("LiberationSerif-Regular.ttf", 42)
    draw.text((PAGE_MARGIN, PAGE_MARGIN), text[0], 25, title_font)
    y = PAGE_MARGIN + 150
    for paragraph in text[1:]:
        lines: list[list[str]] = [[]]
        for word in paragraph.split():
            if font.getlength(" ".join([*lines[-1], word])) > width:
                lines.append([])
            lines[-1].append(word)
        for words in lines:
            lengths = [font.getlength(word) for word in words]
            space = font.getlength(" ") if words is lines[-1] else (width - sum(lengths)) / (len(words) - 1)
            for number, word in enumerate(words):
                draw.text((PAGE_MARGIN + sum(lengths[:number]) + number * space, y), word, 25, font)
            y += 66
        y += 50
    return textures.tinted(np.asarray(page, np.float32) / 255, PAPER)


def photograph(seed: int, page: np.ndarray, relief: np.ndarray, angles: tuple[int, ...], area: int) -> Photo:
    rng, aspect = np.random.default_rng(seed), page.shape[1] / page.shape[0]
    sheet, margins = Sheet(aspect, bound=aspect > 1), np.full((2, 2), 0.07)
    scene = scenes.arrange(sheet, relief, np.array(angles), 1.5 * max(aspect, 1), margins)
    assert scene is not None
    height, width = (int((area * scene.aspects[1] ** power) ** 0.5) for power in (-1, 1))
    canvas = Canvas(aspect, int(max(height, width) * (1 + 2 * REACH)))
    page = cv2.resize(page, (max(height, width),) * 2, interpolation=cv2.INTER_AREA)
    canvas.paste(cv2.convertScaleAbs(page, alpha=255), CORNERS, kept=True)
    desk = stock.image_bytes(textures.wood(rng, (stock.FULL_SIDE, stock.FULL_SIDE)))[None]
    images = {"desk": desk, "picture": desk, "shadow": torch.zeros(1, 1, 2, 2)}
    parts = stock.stacked([scene]) | images | {"canvas": torch.from_numpy(canvas.channels())[None]}
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        batch = renderer.render(parts, renderer.whole_frame(parts), (height, width))
    pixels, grid = (part[0].permute(1, 2, 0).contiguous().numpy() for part in (batch.view[:, :3], batch.grid))
    return Photo(cv2.convertScaleAbs(pixels, alpha=255), grid)


def folded_letter(seed: int = 11, area: int = 3_000_000) -> Photo:
    """HARBOUR, once folded in thirds, lying at an angle."""
    rng, flat = np.random.default_rng(seed), surfaces.flat_mesh(PAGE_SIZE[0] / PAGE_SIZE[1])
    height = 0.025 * np.sin(7 * flat[..., 0] + 2 * flat[..., 1] + 1) + 0.05 * surfaces.facets(rng, flat, 4)
    for place, strength in ((1 / 3, 0.3), (2 / 3, -0.3)):
        height += surfaces.fold(rng, flat, np.pi / 2, place, strength)
    return photograph(seed, typeset(HARBOUR), height, (18, -10, 8), area)


def open_book(seed: int = 4, area: int = 4_000_000) -> Photo:
    """HARBOUR on the left and ORCHARD on the right."""
    page = np.hstack([typeset(HARBOUR), typeset(ORCHARD)])
    distance = np.abs(surfaces.flat_mesh(page.shape[1] / page.shape[0])[..., 0])
    height = 0.14 * (1 - np.exp(-distance / 0.17)) - 0.2 * distance**2
    return photograph(seed, page, height, (16, 3, -3), area)


def write_examples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, photo in (("photo.jpg", folded_letter()), ("photo-spread.jpg", open_book())):
        Image.fromarray(photo.pixels).save(folder / name, quality=JPEG_QUALITY)
