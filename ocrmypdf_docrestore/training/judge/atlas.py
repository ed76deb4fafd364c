"""Draw the characters of the installed fonts, and list the look-alikes of each piece of each character.

The restorer works on connected pieces of ink, so the accent and the base of é are two pieces here. The
atlas is one file, which lets the network be trained on a machine that has no fonts.
"""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

EM, SIDE = 128, 160
"""Pixels to the em in a master, and the side of the square in which its ink is centred."""
FACES_IN_FAMILY = 3
FEWEST_CHARACTERS = 40
"""A face with fewer characters of a script is not used for that script."""
RIVALS_OF_PIECE, RIVALS_OF_CHARACTER = 4, 3
SAME_PIECE, SAME_CHARACTER = 0.3, 0.02
"""Squared distances, at 32 pixels to the em, below which two drawings are one shape."""

CALIBRATION_FONTS = re.compile(r"liberation|caladea|paratype|cantarell|ipaex|gbsn|uming|lateef|gargi", re.I)
"""These files choose the thresholds, and are never trained on."""
MEASUREMENT_FONTS = re.compile(
    r"carlito|lato|dejavu|hack|verana|libertine|/inter/|vollkorn|fonts-go/|wqy|droid|bizud", re.I
)
"""These files, which include their close relatives, are kept for counting swaps and are not in the atlas."""
_NOT_TEXT = re.compile(r"math|symbol|dingbat|D050000L|initials|keyboard|music|KacstQurn|\[", re.I)
_REPEATS = re.compile(r" (HK|TC|TW|KR)|Mono CJK|TeX Gyre|Nanum.*(Square|Coding)|Un(Dinaru|Graphic|Pilgi)")
"""Families that add little to another one, and would make the atlas much larger."""


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def _decoded(encoding: str, rows: range) -> str:
    """The characters in these rows of a national two-byte code, which lists the common ones first."""
    return "".join(bytes([r, c]).decode(encoding, "ignore") for r in rows for c in range(0xA1, 0xFF))


# Greek and Cyrillic letters that are drawn like a Latin one are left out: no reader tells them apart.
SCRIPTS = {
    "ascii": (0.46, _span(0x21, 0x7E) + "‘’“”–°£€§±×"),
    "accents": (0.16, "àáâãäåāăąçćčďđèéêëēĕėęěğģìíîïīıķĺľłñńņňòóôõöøōőơớờŕřśşšșţťțùúûüūůűưýÿźżžßÀÁÄÇÉÈÍÖÓÜŠ"),
    "cyrillic": (0.07, "БГДЖЗИЙЛПУФЦЧШЩЪЫЬЭЮЯбвгджзийклмнптфцчшщъыьэюяєґ"),
    "greek": (0.03, "ΓΔΘΛΞΠΣΦΨΩαβγδεζηθικλμξπρςστυφχψωάέήίύώϊϋ"),
    "kana": (0.08, (_span(0x3041, 0x3093) + _span(0x30A1, 0x30F3)).replace("ヘ", "") + "、。"),
    "han": (0.12, _decoded("gb2312", range(0xB0, 0xD8))),
    "hangul": (0.025, _decoded("euc_kr", range(0xB0, 0xB3))),
    "arabic": (0.025, _span(0x660, 0x669) + _span(0xFE80, 0xFEFC)),
    "devanagari": (0.02, _span(0x905, 0x939) + _span(0x966, 0x96F)),
    "hebrew and thai": (0.01, _span(0x5D0, 0x5EA) + _span(0xE01, 0xE2E)),
}
"""Each script's share of the training examples, and its characters."""
SIMPLEST_HAN, OTHER_HAN = 450, 150
"""Chinese characters drawn from each face. Those with the least ink have the closest look-alikes."""


class Atlas(NamedTuple):
    """Masters of characters, and one row in each other array for every connected piece of a master."""

    masters: np.ndarray
    """uint8 (characters, SIDE, SIDE / 8): packed rows, each XORed with the row above to compress well."""
    owners: np.ndarray
    """The master that the piece is part of."""
    geometry: np.ndarray
    """(pieces, 6): the y and x of its centroid and of a point deep in it, its size, its master's width."""
    rivals: np.ndarray
    """(pieces, 7): the nearest other shapes of piece, then the nearest characters, in the same face."""
    scripts: np.ndarray
    """Its place in `SCRIPTS`."""
    held_out: np.ndarray
    """Whether its face is kept for calibration."""

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **self._asdict())

    @classmethod
    def load(cls, path: Path) -> "Atlas":
        with np.load(path) as arrays:
            return cls(**arrays)


class Face(NamedTuple):
    path: str
    number: int
    """Its place in a file that holds several."""
    characters: frozenset[str]


def installed_faces() -> list[Face]:
    """A few faces of every text family that fontconfig lists, except those kept for measurement."""
    pattern = "%{family[0]}\t%{file}\t%{index}\t%{charset}\n"
    listing = subprocess.check_output(["fc-list", "-f", pattern], text=True)
    families = defaultdict(list)
    for line in sorted(listing.splitlines()):
        family, path, number, charset = line.split("\t")
        is_text = path.endswith(("ttf", "otf", "ttc")) and not _NOT_TEXT.search(path)
        is_repeat = _REPEATS.search(family) or int(number) > 0xFFFF  # the latter are variable instances
        if is_text and not is_repeat and not MEASUREMENT_FONTS.search(path):
            spans = [[int(end, 16) for end in span.split("-")] for span in charset.split()]
            characters = frozenset("".join(_span(span[0], span[-1]) for span in spans))
            families[family].append(Face(path, int(number), characters))
    by_plainness = (sorted(faces, key=_plainness) for faces in families.values())
    return [face for faces in by_plainness for face in faces[:FACES_IN_FAMILY]]


def _plainness(face: Face) -> int:
    return len(Path(face.path).stem.lower().replace("regular", ""))


def build(faces: list[Face]) -> Atlas:
    rng = np.random.default_rng(0)
    parts: list[Atlas] = []
    masters = pieces = 0
    for face in faces:
        drawn = list(_draw(face, rng))
        if len(drawn) >= FEWEST_CHARACTERS:
            part = _of_face(drawn, bool(CALIBRATION_FONTS.search(face.path)))
            parts.append(part._replace(owners=part.owners + masters, rivals=part.rivals + pieces))
            masters, pieces = masters + len(part.masters), pieces + len(part.owners)
    print(f"{len(parts)} faces, {masters} characters, {pieces} pieces")
    return Atlas(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _draw(face: Face, rng: np.random.Generator) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the script and the master of each character that the face is used for."""
    font = ImageFont.truetype(face.path, EM, face.number, layout_engine=ImageFont.Layout.BASIC)
    for script, (name, (_, repertoire)) in enumerate(SCRIPTS.items()):
        characters = [character for character in repertoire if character in face.characters]
        if len(characters) < min(FEWEST_CHARACTERS, len(repertoire) // 3):
            continue
        if name == "han":
            small = font.font_variant(size=24)
            characters.sort(key=lambda character: sum(bytes(small.getmask(character))))
            characters = characters[:SIMPLEST_HAN] + list(
                rng.permutation(characters[SIMPLEST_HAN:])[:OTHER_HAN]
            )
        for character in characters:
            canvas = Image.new("L", (2 * SIDE, 2 * SIDE))
            ImageDraw.Draw(canvas).text((SIDE, SIDE), character, 255, font, "mm")
            if box := canvas.getbbox():
                left, top = (box[0] + box[2] - SIDE) // 2, (box[1] + box[3] - SIDE) // 2
                master = np.asarray(canvas.crop((left, top, left + SIDE, top + SIDE))) > 127
                yield script, master.view(np.uint8)


def _of_face(drawn: list[tuple[int, np.ndarray]], held_out: bool) -> Atlas:
    owners, geometry, views = [], [], []
    for owner, (_, master) in enumerate(drawn):
        count, labels, boxes, centroids = cv2.connectedComponentsWithStats(master)
        depth = cv2.distanceTransform(master, cv2.DIST_L1, 3)
        for label in range(1, count):
            if boxes[label, cv2.CC_STAT_AREA] >= 30:  # smaller ones are a hairline's fragments
                piece = (labels == label).view(np.uint8)
                inside = divmod(int((depth * piece).argmax()), SIDE)
                owners.append(owner)
                geometry.append(
                    (*centroids[label, ::-1], *inside, boxes[label, 2:4].max(), cv2.boundingRect(master)[2])
                )
                views.append([_thumbnail(ink, centroids[label]) for ink in (piece, master - piece)])
    packed = np.packbits([master for _, master in drawn], axis=2)
    packed[:, 1:] ^= packed[:, :-1].copy()
    scripts = np.array([script for script, _ in drawn], np.int8)[owners]
    rivals = _rivals(np.array(views), np.array(owners))
    return Atlas(
        packed,
        np.array(owners, np.int32),
        np.array(geometry, np.float16),
        rivals,
        scripts,
        np.full(len(owners), held_out),
    )


def _thumbnail(ink: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The ink around `centre` (x, y), blurred, at a quarter of the size."""
    small = cv2.resize(ink * np.uint8(255), (SIDE // 4, SIDE // 4), interpolation=cv2.INTER_AREA)
    shift = np.column_stack([np.eye(2), (SIDE / 2 - centre) / 4])
    moved = cv2.warpAffine(small.astype(np.float32) / 255, shift, small.shape)
    return cv2.GaussianBlur(moved, (5, 5), 0.8).ravel()


def _rivals(views: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Rank the pieces of other characters by the thumbnails of the piece and of the rest of its character."""
    of_piece, of_rest = (
        (flat**2).sum(axis=1) + (flat**2).sum(axis=1)[:, None] - 2 * flat @ flat.T
        for flat in np.ascontiguousarray(views.swapaxes(0, 1))
    )
    distances = of_piece + of_rest
    distances[(owners == owners[:, None]) | (distances < SAME_CHARACTER)] = np.inf
    other_shapes = np.where(of_piece > SAME_PIECE, distances, np.inf)
    nearest = other_shapes.argsort()[:, :RIVALS_OF_PIECE], distances.argsort()[:, :RIVALS_OF_CHARACTER]
    return np.hstack(nearest).astype(np.int32)
