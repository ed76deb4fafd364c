"""OCRmyPDF's last step, and what its work folder holds by then."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pikepdf
from ocrmypdf import Executor, PdfContext, _pipeline
from ocrmypdf.builtin_plugins import optimize

_TESSERACT_TUNING = (
    "tesseract_config",
    "tesseract_pagesegmode",
    "tesseract_oem",
    "tesseract_thresholding",
    "user_words",
    "user_patterns",
)


@dataclass(frozen=True)
class Optimizer:
    """The host at its last step."""

    context: PdfContext
    executor: Executor
    linearize: bool

    def run(self, source: Path, target: Path) -> Path:
        """The stock optimiser. It leaves alone JBIG2, and any image that has a /Decode array."""
        return optimize.optimize_pdf(source, target, self.context, self.executor, self.linearize)[0]

    def save_and_run(self, pdf: pikepdf.Pdf, target: Path) -> Path:
        options, saved = self.context.options, target.with_suffix(".docrestore.pdf")
        if options.optimize == 0:  # then it only makes a link, so this save is the last
            kind = options.extra_attrs.get("_actual_output_type", options.output_type)
            settings: dict[str, Any] = _pipeline.get_pdf_save_settings(kind) | {"linearize": self.linearize}
            pdf.save(saved, **settings)
        else:
            pdf.save(saved, object_stream_mode=pikepdf.ObjectStreamMode.disable)
        return self.run(saved, target)

    def recognised(self, page: int) -> bool:
        """Whether this job gave the page a text layer."""
        return self._work_file(page, "ocr_hocr.hocr").exists()

    def reading(self, page: int) -> tuple[Path, Path] | None:
        """The image that the host gave Tesseract for this page and its hOCR, if read as the guard reads."""
        options = self.context.options
        image, hocr = (self._work_file(page, name) for name in ("ocr.png", "ocr_hocr.hocr"))
        engine = type(self.context.plugin_manager.get_ocr_engine(options=options)).__name__
        tuned = any(getattr(options, name) not in (None, [], 0) for name in _TESSERACT_TUNING)
        return (image, hocr) if engine == "TesseractOcrEngine" and not tuned and hocr.exists() else None

    def _work_file(self, page: int, name: str) -> Path:
        return self.context.work_folder / f"{page + 1:06d}_{name}"
