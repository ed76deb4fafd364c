"""Drop the outlines of a font in which only invisible text is set.

They can be a sixth of a one-page file. Each glyph becomes the rectangle around it, so that viewers measure,
select and highlight the text as before.
"""

import io

import pikepdf
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont


def drop_outlines(font: pikepdf.Object) -> None:
    """Turn the glyphs of a composite font into rectangles, if it is embedded as TrueType."""
    program = font.DescendantFonts[0].FontDescriptor.get("/FontFile2")
    if program is None:
        return
    face = TTFont(io.BytesIO(program.read_bytes()), recalcTimestamp=False)
    glyphs = face["glyf"]
    for name in face.getGlyphOrder():
        if (old := glyphs[name]).numberOfContours:
            pen = TTGlyphPen(None)
            pen.moveTo((old.xMin, old.yMin))
            for corner in ((old.xMin, old.yMax), (old.xMax, old.yMax), (old.xMax, old.yMin)):
                pen.lineTo(corner)
            pen.closePath()
            glyphs[name] = pen.glyph()
    face.save(saved := io.BytesIO())
    program.write(saved.getvalue())
    program.Length1 = len(saved.getvalue())
