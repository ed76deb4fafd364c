"""Find JBIG2 wherever a PDF holds it, and recode it for the modes that forbid it."""

import base64
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from ocrmypdf_docrestore import jbig2
from ocrmypdf_docrestore.pdf.reading import Detached, coded_data, filters, jbig2_globals
from ocrmypdf_docrestore.pdf.writing import Coded, Writer, decoded, g4
from ocrmypdf_docrestore.refusal import RefusalError


@dataclass(frozen=True)
class Jbig2Image:
    """An image that is coded as JBIG2."""

    holder: pikepdf.Object
    """The image's own stream; or for an inline image, the page or content stream that has it."""
    inline: bool
    symbolic: bool
    """Whether it is drawn from a dictionary, of symbols or of halftone patterns."""


def jbig2_images(pdf: pikepdf.Pdf) -> list[Jbig2Image]:
    """Find the file's JBIG2 images, also in masks, annotations, patterns, fonts and content streams."""
    return list(_found(_reachable(pdf.trailer, within_page=False)))


def jbig2_on_page(page: pikepdf.Page) -> list[Jbig2Image]:
    """Find those that one page and its annotations refer to."""
    return list(_found(_reachable(page.obj, within_page=True)))


def recode(pdf: pikepdf.Pdf, found: Iterable[Jbig2Image], code: Callable[[np.ndarray], Coded]) -> None:
    """Store each image's samples as `code` codes them. Raises RefusalError if one cannot be decoded."""
    for image in found:
        if image.inline:
            _recode_inline(pdf, image.holder)
        else:
            Writer(pdf).replace(image.holder, _recoded(image.holder, code))  # type: ignore[arg-type]


def _reachable(root: pikepdf.Object, within_page: bool) -> Iterator[pikepdf.Object]:
    """Yield each dictionary and stream that `root` leads to, once; if asked, without leaving its page."""
    waiting, seen = [root], set()
    while waiting:
        item = waiting.pop()
        if item.is_indirect:
            if item.objgen in seen:
                continue
            seen.add(item.objgen)
        if isinstance(item, Array):
            children = list(item)
        elif within_page and item is not root and item.get("/Type") in (Name.Page, Name.Pages):
            continue
        else:
            yield item
            children = [value for key, value in item.items() if not (within_page and key == "/Parent")]
        waiting += [child for child in children if isinstance(child, Array | Dictionary | Stream)]


def _found(items: Iterable[pikepdf.Object]) -> Iterator[Jbig2Image]:
    for item in items:
        if isinstance(item, Stream) and "/JBIG2Decode" in filters(item):
            yield Jbig2Image(item, False, _is_symbolic(item))
        for content in _contents_in(item):
            with pikepdf.new() as scratch:
                images = [_inline_jbig2(scratch, one) for one in _instructions_if_jbig2(content)]
                if found := [_is_symbolic(image) for image in images if image is not None]:
                    yield Jbig2Image(content, True, any(found))


def _is_symbolic(image: Stream) -> bool:
    return jbig2.uses_symbols(coded_data(image)) or jbig2.uses_symbols(jbig2_globals(image))


def _contents_in(item: pikepdf.Object) -> list[pikepdf.Object]:
    """Return what holds painting operators: a page, a form, a tiling pattern, or a Type 3 font's glyphs."""
    if isinstance(glyphs := item.get("/CharProcs"), Dictionary):
        return [glyph for _, glyph in glyphs.items() if isinstance(glyph, Stream)]
    paints = "/BBox" in item if isinstance(item, Stream) else item.get("/Type") == Name.Page
    return [item] if paints else []


def _instructions_if_jbig2(content: pikepdf.Object) -> list:
    """Parse the operators only if they could name the filter, which few do. A name may have # escapes."""
    parts = content if isinstance(content, Stream) else content.get("/Contents")
    streams = [part for part in (parts if isinstance(parts, Array) else [parts]) if isinstance(part, Stream)]
    try:
        text = b"".join(stream.read_bytes() for stream in streams)
        suspect = b"BI" in text and (b"JBIG2Decode" in text or b"#" in text)
        return pikepdf.parse_content_stream(content) if suspect else []
    except pikepdf.PdfError:  # no viewer can draw it either
        return []


def _inline_jbig2(scratch: pikepdf.Pdf, instruction: object) -> Stream | None:
    """Return an inline JBIG2 image as a stream in `scratch`, and None for any other instruction."""
    if not isinstance(instruction, pikepdf.ContentStreamInlineImage):
        return None
    inline = instruction.iimage
    if "/JBIG2Decode" not in inline.filters:
        return None
    data = inline.unparse().partition(b"\nID\n")[2].removesuffix(b"EI")
    image = scratch.make_stream(data, Subtype=Name.Image, ImageMask=True)
    for key in ("/Width", "/Height", "/Filter", "/DecodeParms"):
        if key in inline.obj:
            image[key] = inline.obj[key]
    return image


def _recode_inline(pdf: pikepdf.Pdf, content: pikepdf.Object) -> None:
    """Make the inline JBIG2 images Group 4, which unlike JBIG2 is allowed there."""
    lines = []
    for instruction in pikepdf.parse_content_stream(content):
        if (image := _inline_jbig2(pdf, instruction)) is None:
            lines.append(pikepdf.unparse_content_stream([instruction]))
            continue
        coded, entries = _recoded(image, g4), Dictionary(instruction.iimage.obj)  # type: ignore[union-attr, arg-type]
        entries.Filter = Array([Name.ASCII85Decode, Name.CCITTFaxDecode])
        entries.DecodeParms = Array([None, Dictionary(K=-1, Rows=coded.shape[0], Columns=coded.shape[1])])
        for length in {"/L", "/Length"} & set(entries.keys()):
            del entries[length]
        # As letters, the data cannot be mistaken for the operator that ends it.
        lines.append(b"BI %s ID %s~> EI" % (entries.unparse()[2:-2], base64.a85encode(coded.data)))
    if isinstance(content, Stream):
        content.write(b"\n".join(lines))
    else:
        content.Contents = pdf.make_stream(b"\n".join(lines))


def _recoded(image: Stream, code: Callable[[np.ndarray], Coded]) -> Coded:
    bilevel = Detached.of(image).bilevel()
    zeros = bilevel.ink ^ np.uint8(bilevel.ink_is_one)
    coded = code(zeros)
    if not np.array_equal(next(decoded([coded])), zeros):
        raise RefusalError("PDFium does not decode the new stream to the intended pixels")
    return coded
