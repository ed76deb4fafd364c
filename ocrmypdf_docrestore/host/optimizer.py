"""OCRmyPDF's last step, and what its work folder holds by then."""

import copy
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pikepdf
from ocrmypdf import Executor, PdfContext, _pipeline
from ocrmypdf.builtin_plugins import ghostscript, optimize

from ocrmypdf_docrestore.host.versions import BEFORE_17, keywords

_TESSERACT_TUNING = (
    "tesseract_config",
    "tesseract_pagesegmode",
    "tesseract_oem",
    "tesseract_thresholding",
    "user_words",
    "user_patterns",
)


def convert_without_loss(context: PdfContext, **arguments: Any) -> Path:
    """Have Ghostscript make PDF/A as the host would, except that it makes no JPEG and shrinks no image.

    The host then does not learn that Ghostscript ran, and so does not save JPEGs again after version 10.06.
    """
    lossless = _with_options(context, pdfa_image_compression="lossless")
    keywords(lossless.options).pop("ghostscript_jpeg_maxdpi", None)
    return ghostscript.generate_pdfa(context=lossless, **arguments)


def _with_options(context: PdfContext, **changes: Any) -> PdfContext:
    """Copy the context with some options changed, and without what the host has cached from the old ones."""
    changed: Any = copy.copy(context)
    kept = {key: value for key, value in keywords(context.options).items() if "_plugin_cache_" not in key}
    if BEFORE_17:  # its --jbig2-lossy would swap characters in the images that we chose to leave alone
        changed.options = Namespace(**kept | changes | {"jbig2_lossy": False, "jbig2_page_group_size": 1})
    else:
        changed.options = context.options.model_copy(update=changes | {"extra_attrs": kept})
    return changed


@dataclass(frozen=True)
class Optimizer:
    """The host at its last step."""

    context: PdfContext
    executor: Executor
    linearize: bool
    keeps_pixels: bool
    """Whether to stop at -O1, the highest level that loses nothing."""

    @property
    def work_folder(self) -> Path:
        return self.context.work_folder

    @property
    def ghostscript_input(self) -> Path | None:
        """The file that was given to Ghostscript, if that has run."""
        return file if (file := self.work_folder / "fix_docinfo.pdf").exists() else None

    def run(self, source: Path, target: Path) -> Path:
        """Run the stock optimiser. It leaves alone JBIG2, and any image that has a /Decode array."""
        level = self.context.options.optimize
        context = _with_options(self.context, optimize=min(level, 1) if self.keeps_pixels else level)
        return optimize.optimize_pdf(source, target, context, self.executor, self.linearize)[0]

    def save_and_run(self, pdf: pikepdf.Pdf, target: Path) -> Path:
        options, saved = self.context.options, target.with_suffix(".docrestore.pdf")
        if options.optimize == 0:  # then it only makes a link, so this save is the last
            kind = keywords(options).get("_actual_output_type", options.output_type)
            settings: dict[str, Any] = _pipeline.get_pdf_save_settings(kind) | {"linearize": self.linearize}
            pdf.save(saved, **settings)
        else:
            pdf.save(saved, object_stream_mode=pikepdf.ObjectStreamMode.disable)
        return self.run(saved, target)

    def recognised(self, page: int) -> bool:
        """Tell whether this job gave the page a text layer."""
        return self._work_file(page, "ocr_hocr.hocr").exists()

    def reading(self, page: int) -> tuple[Path, Path] | None:
        """Return the page's image and hOCR in the work folder, if the host read it as the guard would."""
        options = self.context.options
        image, hocr = (self._work_file(page, name) for name in ("ocr.png", "ocr_hocr.hocr"))
        plugins: Any = self.context.plugin_manager
        engine = plugins.hook.get_ocr_engine() if BEFORE_17 else plugins.get_ocr_engine(options=options)
        tuned = any(getattr(options, name) not in (None, [], 0) for name in _TESSERACT_TUNING)
        was_read = hocr.exists() and hocr.stat().st_size > 0  # it is empty after a timeout, even one of 0
        return (
            (image, hocr)
            if type(engine).__name__ == "TesseractOcrEngine" and not tuned and was_read
            else None
        )

    def _work_file(self, page: int, name: str) -> Path:
        return self.work_folder / f"{page + 1:06d}_{name}"
