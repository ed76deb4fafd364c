"""Count the marks that a job loses from a colour scan or a photo, without trusting OCR.

A mark sheet is a letter that carries what people need to keep: pencil, faded print, a watermark,
white text on a panel, a portrait, a chart, notes at the edge, a sticky note, a slip beside it. The
judge finds each mark in the result and compares it with the truth. A mark is lost if it keeps under
half of the contrast, or under 70% of the likeness, that it has in the input. Sheets may be cropped,
flattened, lit evenly and put on pages of their own.

    python -m tests.judges.mark_sheet make  in.jpg  --kind photo --seed 1
    ocrmypdf --docrestore in.jpg out.pdf
    python -m tests.judges.mark_sheet judge out.pdf --kind photo --seed 1

Needs numpy, OpenCV, Pillow, pypdfium2, fc-list and the Liberation and DejaVu fonts.
"""

import argparse
import io
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageDraw, ImageFont

Box = tuple[int, int, int, int]

DPI = 200
SHEET: Box = (150, 150, 1804, 2489)  # A4
SLIP: Box = (2130, 1500, 2700, 2200)
WORDS = """account balance contract delivery estimate freight guarantee holder invoice journal ledger
notice order payment quarter receipt statement transfer value warrant the of and to for
with""".split()  # noqa: SIM905
LEAST_CONTRAST, LEAST_LIKENESS = 0.5, 0.7
REACH = 40  # pixels by which flattening may move a mark


@cache
def font(name: str, pt: float) -> ImageFont.FreeTypeFont:
    files = subprocess.check_output(["fc-list", "-f", "%{file}\n"], text=True).split("\n")
    return ImageFont.truetype(min(f for f in files if Path(f).stem == name), pt * DPI / 72)


@dataclass
class Mark:
    name: str
    box: Box
    scale: float  # pixels: the width of its strokes, roughly
    carrier: Box = SHEET


@dataclass
class Scene:
    """`kind` is `scan` (the sheet alone), `lid` (a flatbed's grey lid shows) or `photo`."""

    kind: str
    seed: int
    marks: list[Mark] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)
        desk = {"scan": (255,) * 3, "lid": (185,) * 3, "photo": tuple(self.rng.integers(50, 140, 3))}
        self.truth = Image.new("RGB", (2850, 2640), desk[self.kind])
        self.pen, self.paper = ImageDraw.Draw(self.truth), 246 - self.rng.integers(0, 8, 3)
        self.pen.rectangle(SHEET, self._paper(0))
        bands = [self._faint, self._watermark, self._panel, self._pictures, self._form]
        top = SHEET[1] + 110
        for band in self.rng.permutation(bands):
            self._lines(SHEET[0] + 150, top, 4, 1250)
            band(SHEET[0] + 150, top + 170)
            top += 430
        self._edges()
        if self.kind != "scan":
            self._attachments()

    def _paper(self, depth: int | tuple[int, int, int]) -> tuple[int, ...]:
        return tuple(int(level) for level in self.paper - depth)

    def _phrase(self) -> str:
        return f"{self.rng.choice(WORDS[:18])} {self.rng.integers(1000, 9999)}.{self.rng.integers(10, 99)}"

    def _lines(self, left: int, top: int, count: int, width: int) -> None:
        face = font("LiberationSerif-Regular", 11)
        for row in range(count):
            words = list(self.rng.choice(WORDS, 20))
            while face.getlength(" ".join(words)) > width:
                words.pop()
            self.pen.text((left, top + 38 * row), " ".join(words), (30, 30, 35), face)

    def _write(self, name: str, at: tuple[int, int], colour: tuple[int, ...], face: str, pt: float,
               text: str = "", scale: float = 1.5, carrier: Box = SHEET) -> None:  # fmt: skip
        text = text or self._phrase()
        self.pen.text(at, text, colour, font(face, pt))
        self.marks.append(Mark(name, self.pen.textbbox(at, text, font(face, pt)), scale, carrier))

    def _faint(self, x: int, y: int) -> None:
        self._write("pencil", (x, y), self._paper(38), "LiberationSerif-Italic", 15)
        self._write("faded print", (x + 700, y), self._paper(26), "DejaVuSansMono", 11)
        self._write("yellow ink", (x, y + 130), self._paper((0, 12, 110)), "DejaVuSans", 14)
        self._write("worn stamp", (x + 700, y + 130), self._paper((4, 22, 18)), "DejaVuSans-Bold", 13)

    def _watermark(self, x: int, y: int) -> None:
        self._write("watermark", (x, y), self._paper(11), "DejaVuSans-Bold", 64, "COPY", scale=8)
        self._write("security print", (x + 750, y + 70), self._paper((14, 7, 12)), "DejaVuSans-Bold", 14)

    def _panel(self, x: int, y: int) -> None:
        self.pen.polygon(
            [(x - 150, y - 5), (x + 620, y - 5), (x + 760, y + 235), (x - 150, y + 235)], (150, 158, 185)
        )
        self._write("white text on a panel", (x, y + 90), (250, 250, 250), "DejaVuSans", 12)
        self.pen.rectangle((x + 850, y, x + 1350, y + 220), self._paper(34))
        self._write("white text on a tint", (x + 870, y + 90), self._paper(0), "DejaVuSans-Bold", 11)

    def _pictures(self, x: int, y: int) -> None:
        blobs = cv2.resize(self.rng.normal(0, 1, (9, 9)), (230, 230), interpolation=cv2.INTER_CUBIC)
        portrait = (np.array([222, 190, 168]) + 16 * blobs[..., None]).clip(0, 255)
        self.truth.paste(Image.fromarray(portrait.astype(np.uint8)), (x, y))
        self.marks.append(Mark("pale portrait", (x + 40, y + 40, x + 190, y + 190), 8))
        self.pen.line([(x + 330, y), (x + 330, y + 230), (x + 1330, y + 230)], (30, 30, 30), 3)
        for start, rise in ((200, 70), (110, 90)):
            self.pen.line([(x + 330, y + start), (x + 1330, y + start - rise)], (30, 30, 30), 3)
        self.marks.append(Mark("sloping chart lines", (x + 360, y + 10, x + 1320, y + 215), 4))

    def _form(self, x: int, y: int) -> None:
        for left in range(x, x + 560, 56):
            self.pen.rectangle((left, y + 20, left + 46, y + 80), outline=self._paper(20), width=3)
        self.marks.append(Mark("pale entry boxes", (x, y + 15, x + 560, y + 85), 1.5))
        self._write("small print", (x, y + 160), (60, 60, 60), "LiberationSans-Regular", 6, scale=1)
        self._write("blue pen", (x + 750, y + 70), (70, 60, 170), "LiberationSerif-Italic", 16)

    def _edges(self) -> None:
        left, top, right, bottom = SHEET
        self._write("note at the top edge", (left + 900, top + 2), (40, 40, 40), "DejaVuSans", 8)
        self._write(
            "page number at the corner", (right - 62, bottom - 42), (40, 40, 40), "DejaVuSans", 11, "18"
        )

    def _attachments(self) -> None:
        top = int(self.rng.integers(400, 1000))
        self.pen.rectangle((SHEET[2] - 90, top, SHEET[2] + 300, top + 300), (245, 230, 110))
        self._write("sticky note", (SHEET[2] + 20, top + 120), (40, 40, 120), "DejaVuSans", 13, "not paid")
        self.pen.rectangle(SLIP, self._paper(-4))
        self._lines(SLIP[0] + 40, SLIP[1] + 60, 6, 490)
        self._write("slip beside the sheet", (SLIP[0] + 40, SLIP[1] + 340), (30, 30, 30), "DejaVuSansMono", 9,
                    carrier=SLIP)  # fmt: skip

    def jpeg(self) -> bytes:
        """The scene as a scanner or a phone gives it."""
        rng, pixels = np.random.default_rng(self.seed + 1), np.asarray(self.truth, np.float32)
        if self.kind == "scan":
            pixels = pixels[SHEET[1] : SHEET[3], SHEET[0] : SHEET[2]]
        elif self.kind == "photo":
            corners = np.float32([(0, 0), (2850, 0), (2850, 2640), (0, 2640)])
            seen = (
                corners
                + 220
                + np.float32([(200, 0), (-200, 0), (0, 0), (0, 0)])
                + rng.uniform(-110, 110, (4, 2))
            )
            view = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
            pixels = cv2.warpPerspective(pixels, view, (3290, 3080), borderMode=cv2.BORDER_REPLICATE)
            light = cv2.resize(rng.uniform(0.7, 0.95, (3, 3)), (3290, 3080), interpolation=cv2.INTER_CUBIC)
            pixels = pixels * light[..., None] * (1, 0.97, 0.9)
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.7) + rng.normal(0, 2, (*pixels.shape[:2], 1))
        file, dpi = io.BytesIO(), 72 if self.kind == "photo" else DPI
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90, dpi=(dpi, dpi))
        return file.getvalue()

    def scores(self, pages: list[np.ndarray]) -> list[tuple[float, float]]:
        """Likeness and contrast of each mark, on the page that shows it best."""
        truth = np.asarray(self.truth)
        views = {
            carrier: [view for page in pages if (view := _registered(page, truth, carrier)) is not None]
            for carrier in {mark.carrier for mark in self.marks}
        }
        return [
            max((_compared(truth, view, mark) for view in views[mark.carrier]), default=(0.0, 0.0))
            for mark in self.marks
        ]

    def lost(self, pages: list[np.ndarray]) -> list[str]:
        before = self.scores([np.asarray(Image.open(io.BytesIO(self.jpeg())))])
        kept = np.array(self.scores(pages)) / before
        return [
            f"{mark.name} (likeness {likeness:.0%}, contrast {contrast:.0%})"
            for mark, (likeness, contrast) in zip(self.marks, kept, strict=True)
            if likeness < LEAST_LIKENESS or contrast < LEAST_CONTRAST
        ]


def _registered(page: np.ndarray, truth: np.ndarray, carrier: Box) -> np.ndarray | None:
    """`page` laid over the truth so that this sheet matches, if the page shows it."""
    mask = np.zeros((truth.shape[0] // 2, truth.shape[1] // 2), np.uint8)
    mask[carrier[1] // 2 : carrier[3] // 2, carrier[0] // 2 : carrier[2] // 2] = 1
    (ours, these), (theirs, those) = (
        cv2.SIFT_create().detectAndCompute(cv2.pyrDown(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)), where)
        for image, where in ((truth, mask), (page, None))
    )
    if len(theirs) < 2:
        return None
    pairs = [
        a for a, b in cv2.FlannBasedMatcher().knnMatch(these, those, 2) if a.distance < 0.85 * b.distance
    ]
    if len(pairs) < 20:
        return None
    points = np.float32([(ours[pair.queryIdx].pt, theirs[pair.trainIdx].pt) for pair in pairs]) * 2
    view, agree = cv2.findHomography(points[:, 0], points[:, 1], cv2.RANSAC, 6, maxIters=20000)
    if view is None or agree.sum() < 20:
        return None
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(page, view, truth.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _compared(truth: np.ndarray, view: np.ndarray, mark: Mark) -> tuple[float, float]:
    """The correlation and the slope of detail at the mark's scale, relative to the level around it."""
    left, top, right, bottom = mark.box

    def detail(image: np.ndarray, reach: int) -> np.ndarray:
        margin = reach + 60
        part = image[top - margin : bottom + margin, left - margin : right + margin].astype(np.float32) + 8
        near, wide = (cv2.GaussianBlur(part, (0, 0), size * mark.scale) for size in (0.7, 3))
        return (near / wide - 1)[60:-60, 60:-60]

    wanted, found = detail(truth, 0), detail(view, REACH)
    channel = int(wanted.std(axis=(0, 1)).argmax())
    wanted, found = np.ascontiguousarray(wanted[..., channel]), np.ascontiguousarray(found[..., channel])
    _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(found, wanted, cv2.TM_CCOEFF_NORMED))
    there = found[y : y + wanted.shape[0], x : x + wanted.shape[1]]
    return likeness, likeness * float(there.std() / wanted.std())


def pages_of(pdf: Path) -> list[np.ndarray]:
    """As PDFium draws them, 3,300 pixels long."""
    pages = pypdfium2.PdfDocument(pdf)
    return [np.asarray(page.render(3300 / max(page.get_size())).to_pil().convert("RGB")) for page in pages]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("verb", choices=["make", "judge"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--kind", choices=["scan", "lid", "photo"], default="photo")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    scene = Scene(args.kind, args.seed)
    if args.verb == "make":
        args.file.write_bytes(scene.jpeg())
        return 0
    lost = scene.lost(pages_of(args.file))
    print(f"{len(lost)} of {len(scene.marks)} marks lost", *lost, sep="\n  ")
    return 1 if lost else 0


if __name__ == "__main__":
    sys.exit(main())
