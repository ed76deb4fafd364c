"""OCRmyPDF's last step, and what its work folder holds by then."""

from collections.abc import Iterator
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

    @property
    def work_folder(self) -> Path:
        return self.context.work_folder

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

    def text_layers(self, pdf: pikepdf.Pdf) -> Iterator[pikepdf.Stream]:
        """The forms that hold the text which this job recognised."""
        for number, page in enumerate(pdf.pages, 1):
            if (self.work_folder / f"{number:06d}_ocr_hocr.hocr").exists():
                forms = page.obj.get("/Resources", pikepdf.Dictionary()).get("/XObject", pikepdf.Dictionary())
                yield from (form for name, form in forms.items() if name.startswith("/OCR-"))  # type: ignore[misc]

    def reading(self, page: int) -> tuple[Path, Path] | None:
        """The image that the host gave Tesseract for this page and its hOCR, if read as the guard reads."""
        options = self.context.options
        image, hocr = (self.work_folder / f"{page + 1:06d}_{name}" for name in ("ocr.png", "ocr_hocr.hocr"))
        engine = type(self.context.plugin_manager.get_ocr_engine(options=options)).__name__
        tuned = any(getattr(options, name) not in (None, [], 0) for name in _TESSERACT_TUNING)
        return (image, hocr) if engine == "TesseractOcrEngine" and not tuned and hocr.exists() else None
