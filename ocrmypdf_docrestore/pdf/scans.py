"""Treat a scan that is not stored as one plain grey or RGB image as if it were.

It may lie in strips or tiles, have a soft mask, 16 bits or a /Decode array, or be in CMYK. PDFium draws what
the page shows of it, pixel for pixel, and what is made of those pixels takes the place of all its parts.
"""

import io
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Matrix, Name, Rectangle, Stream

from ocrmypdf_docrestore.imaging.boxes import Box, mask_of, union
from ocrmypdf_docrestore.pdf.content import Content, Placement
from ocrmypdf_docrestore.pdf.reading import (
    MOST_TONE_PIXELS,
    Detached,
    base_space,
    channels,
    is_one_bit,
    why_not_plain,
)

MISFIT = 0.5
"""A part may lie this many pixels off the grid of the first."""


@dataclass(frozen=True)
class Composite:
    """The images that together show one scan."""

    parts: tuple[Placement, ...]
    boxes: tuple[Box, ...]
    """Where each part lies in the whole, in pixels."""
    own: tuple[Placement, ...]
    """The parts whose image is used nowhere else. The others are left as they are."""
    whole: Placement
    """A new image with the size and the place of the whole, and no data yet."""

    @classmethod
    def of(cls, pdf: pikepdf.Pdf, content: Content, uses: Counter[tuple[int, int]]) -> "Composite | None":
        """Find the scan that a page paints first, unless that is one plain image. `uses` counts images."""
        parts, boxes = _adjoining(content.images)
        own = tuple(part for part in parts if uses[part.image.objgen] == 1)
        if not own or (len(parts) == 1 and not why_not_plain(parts[0].image)):
            return None
        left, top, right, bottom = union(boxes)
        width, height, first = right - left, bottom - top, parts[0]
        moved = tuple((a - left, b - top, c - left, d - top) for a, b, c, d in boxes)
        is_grey = all("/ColorSpace" in one.image and channels(base_space(one.image)) == 1 for one in parts)
        if width * height > MOST_TONE_PIXELS or not mask_of(moved, (height, width)).all():
            return None
        if not (is_grey or _allows_rgb(pdf)):
            return None
        image = pdf.make_stream(b"", Type=Name.XObject, Subtype=Name.Image, Width=width, Height=height)
        image.ColorSpace = Name.DeviceGray if is_grey else Name.DeviceRGB
        matrix = _square_on((left, top, right, bottom)) @ _square_on(boxes[0]).inverse() @ first.matrix
        return cls(tuple(parts), moved, own, replace(first, image=image, matrix=matrix))

    def detached(self) -> Detached:
        """Return a document whose page shows the parts over white, at one point to the pixel."""
        width, height = int(self.whole.image.Width), int(self.whole.image.Height)
        with pikepdf.new() as scratch:
            page, operators = scratch.add_blank_page(), []
            page.MediaBox, page.Resources = Array([0, -height, width, 0]), Dictionary(XObject=Dictionary())
            for number, (part, box) in enumerate(zip(self.parts, self.boxes, strict=True)):
                page.Resources.XObject[f"/P{number}"] = scratch.copy_foreign(part.image)
                operators.append(b"q %s cm /P%d Do Q" % (_square_on(box).encode(), number))
            page.Contents = scratch.make_stream(b" ".join(operators))
            saved = io.BytesIO()
            scratch.save(saved, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
        shape = (height, width) if self.whole.image.ColorSpace == Name.DeviceGray else (height, width, 3)
        return Detached(saved.getvalue(), one_bit=False, colour_keyed=False, drawn=shape)

    def install(self) -> None:
        """Have the first part paint the `whole`, which has been given its data, and the others nothing."""
        for number, part in enumerate(self.own):
            form = part.image
            for key in set(form.keys()) - {"/Length", "/Metadata", "/StructParent"}:
                del form[key]
            form.write(b"" if number else b"/Scan Do")
            form.Type, form.Subtype, form.BBox = Name.XObject, Name.Form, Array([0, 0, 1, 1])
            form.Resources = Dictionary() if number else Dictionary(XObject=Dictionary(Scan=self.whole.image))
            form.Matrix = (self.whole.matrix @ part.matrix.inverse()).as_array()


def _adjoining(images: list[Placement]) -> tuple[list[Placement], list[Box]]:
    """Return the first images, as far as they are painted one after another on one grid, with their boxes."""
    parts: list[Placement] = []
    boxes: list[Box] = []
    for one in images:
        first = parts[0] if parts else one
        if not _may_be_drawn(one) or one.order != first.order + len(parts) or one.clip != first.clip:
            break
        size = np.array([int(one.image.Width), int(one.image.Height)])
        first_box = boxes[0] if boxes else (0, 0, int(size[0]), int(size[1]))
        a, b, c, d, x, y = (one.matrix @ first.matrix.inverse() @ _square_on(first_box)).shorthand
        left, top = round(x), round(-y - d)
        box = left, top, left + int(size[0]), top + int(size[1])
        if max(np.abs([a - size[0], b, c, d - size[1], x - left, y + d + top])) > MISFIT:
            break
        if any(min(np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])) > 1 for other in boxes):
            break
        parts.append(one)
        boxes.append(box)
    return parts, boxes


def _may_be_drawn(placement: Placement) -> bool:
    """Tell whether an image that is drawn over white, at its own size, looks as it does on its page."""
    image, box = placement.image, placement.box
    if is_one_bit(image) or "/Mask" in image or placement.optional or placement.blended:
        return False
    mask = image.get("/SMask")
    is_finer = isinstance(mask, Stream) and (mask.Width > image.Width or mask.Height > image.Height)
    is_see_through = mask is not None or int(image.get("/SMaskInData", 0)) > 0
    shown = isinstance(placement.clip, Rectangle) and box.width * box.height > 0
    return shown and not is_finer and not (is_see_through and placement.order > 0)


def _square_on(box: Box) -> Matrix:
    """Return the matrix that lays the unit square on a box of pixels, whose rows run down from 0."""
    left, top, right, bottom = box
    return Matrix(right - left, 0, 0, bottom - top, left, -bottom)


def _allows_rgb(pdf: pikepdf.Pdf) -> bool:
    """PDF/A allows device RGB only where the output intent is RGB."""
    profiles = (intent.get("/DestOutputProfile") for intent in pdf.Root.get("/OutputIntents", Array()))
    return all(profile is None or profile.get("/N") == 3 for profile in profiles)
