"""Every frame is a page, and each comes out as it looks or is refused."""

import io
import struct

import numpy as np
import pikepdf
import pillow_heif
import pytest
from PIL import Image

from ocrmypdf_docrestore.pdf.photos import PictureError, pictures_to_pdf
from tests.decoders import rendered
from tests.jobs import command, streams, without_ocr

pillow_heif.register_heif_opener()
SIDE = 32
LOOK = np.tile(np.linspace(0.1, 0.9, SIDE), (SIDE, 1))
"""Light from 0 to 1."""


def shown(data, keep_pixels=False):
    return rendered(pictures_to_pdf(data, 72, keep_pixels), dpi=72)


def saved(frames, kind, **how):
    frames[0].save(file := io.BytesIO(), kind, save_all=len(frames) > 1, append_images=frames[1:], **how)
    return file.getvalue()


def flat(level, side=64):
    return Image.new("RGB", (side, side), (level,) * 3)


@pytest.mark.parametrize("kind", ["HEIF", "GIF", "WEBP", "PNG", "TIFF", "MPO"])
def test_every_frame_is_a_page(kind):
    how = {"primary_index": 1} if kind == "HEIF" else {}
    pages = shown(saved([flat(40), flat(120), flat(200)], kind, **how))
    assert [page.mean() for page in pages] == pytest.approx([40, 120, 200], abs=3)


def test_previews_and_depth_maps_are_not_pages():
    preview, depth = flat(40, 16), flat(90).convert("L")
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    assert len(shown(saved([flat(40), preview, flat(200)], "TIFF"))) == 2
    assert len(shown(saved([flat(40), flat(40, 16), depth], "MPO"))) == 1
    assert len(shown(saved([flat(40, 256)], "HEIF", thumbnails=[64]))) == 1


def tiff(data, bits, *, white_is_zero=False, sample_format=1, more=None):
    """A grey TIFF that Pillow did not write. `data` is its one strip, or its one tile if `more` says so."""
    tags = {256: SIDE, 257: SIDE, 258: bits, 259: 1, 262: int(not white_is_zero), 339: sample_format}
    tags |= more or {273: 8, 278: SIDE, 279: len(data)}
    data += bytes(len(data) % 2)
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(tags.items()))
    return (
        b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", len(tags)) + entries + bytes(4)
    )


def twelve_bits(light):
    bits = np.unpackbits((light * 4095).astype(">u2")[..., None].view(np.uint8), axis=-1)
    return np.packbits(bits[..., 4:]).tobytes()


def tiled_group_4():
    with Image.open(
        io.BytesIO(file := saved([Image.fromarray(LOOK > 0.5)], "TIFF", compression="group4"))
    ) as one:
        data = file[one.tag_v2[273][0] :][: one.tag_v2[279][0]]
    return tiff(data, 1, more={259: 4, 322: SIDE, 323: SIDE, 324: 8, 325: len(data)})


DEEP = {
    "12 bits": tiff(twelve_bits(LOOK), 12),
    "16 bits": tiff((LOOK * 65535).astype("<u2").tobytes(), 16),
    "16 bits, white is 0": tiff(((1 - LOOK) * 65535).astype("<u2").tobytes(), 16, white_is_zero=True),
    "8 bits, white is 0": tiff(((1 - LOOK) * 255).astype("u1").tobytes(), 8, white_is_zero=True),
    "float": tiff(LOOK.astype("<f4").tobytes(), 32, sample_format=3),
    "float, white is 0": tiff((1 - LOOK).astype("<f4").tobytes(), 32, sample_format=3, white_is_zero=True),
    "16-bit PNG": saved([Image.fromarray((LOOK * 65535).astype(np.uint16))], "PNG"),
    "16-bit PGM": saved([Image.fromarray((LOOK * 65535).astype(np.uint16))], "PPM"),
    "16-bit JPEG 2000": saved([Image.fromarray((LOOK * 65535).astype(np.uint16))], "JPEG2000"),
    "bare JPEG 2000": saved([Image.fromarray((LOOK * 255).astype(np.uint8))], "JPEG2000", no_jp2=True),
}


@pytest.mark.parametrize("keep_pixels", [False, True])
@pytest.mark.parametrize("kind", DEEP)
def test_a_picture_comes_out_as_it_looks(kind, keep_pixels):
    assert np.abs(shown(DEEP[kind], keep_pixels)[0] - 255 * LOOK).max() <= 2


def test_a_tiled_group_4_tiff():
    assert np.array_equal(shown(tiled_group_4())[0] > 128, LOOK > 0.5)


def noise(kind, **how):
    return saved(
        [Image.fromarray(np.random.default_rng(0).integers(0, 255, (99, 99, 3), np.uint8))], kind, **how
    )


REFUSED = {
    "float beyond 1": tiff((LOOK * 900).astype("<f4").tobytes(), 32, sample_format=3),
    "signed": tiff((LOOK * 900).astype("<i2").tobytes(), 16, sample_format=2),
    "32 bits": tiff((LOOK * 900).astype("<u4").tobytes(), 32),
    **{f"half a {kind}": noise(kind)[:3000] for kind in ("JPEG", "PNG", "JPEG2000", "GIF", "TIFF")},
    "half a progressive JPEG": noise("JPEG", progressive=True)[:3000],
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_picture_with_no_certain_look_is_refused(kind):
    with pytest.raises(PictureError):
        shown(REFUSED[kind])


def test_a_jpeg_cut_short_gives_exit_2_and_one_line(tmp_path):
    (source := tmp_path / "cut.jpg").write_bytes(REFUSED["half a JPEG"])
    done = command("ocrmypdf", "--docrestore", source, tmp_path / "out.pdf", text=True)
    assert (done.returncode, len(done.stderr.strip().splitlines())) == (2, 1)
    assert "cut.jpg: the image cannot be read" in done.stderr
    assert not (tmp_path / "out.pdf").exists()


def test_a_jpeg_with_stray_bytes_gives_a_valid_pdf(tmp_path):
    (source := tmp_path / "stray.jpg").write_bytes(noise("JPEG")[:-2] + b"stray bytes" * 9 + b"\xff\xd9")
    assert pikepdf.open(without_ocr(source)).check_pdf_syntax() == []


def test_jpeg_2000_is_passed_through(tmp_path):
    (source := tmp_path / "page.jp2").write_bytes(noise("JPEG2000", quality_layers=[20]))
    assert streams(without_ocr(source, docrestore_mode="generic")) == [[("/JPXDecode", source.read_bytes())]]
