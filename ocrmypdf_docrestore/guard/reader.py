"""Run Tesseract, through pytesseract, on a page or on many single words."""

import importlib.util
import os
import re
import tempfile
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import cv2
import numpy as np

from ocrmypdf_docrestore.guard.reading import Reading, parse_hocr
from ocrmypdf_docrestore.refusal import RefusalError
from ocrmypdf_docrestore.workers import each, spare_threads

UPRIGHT_SHARE = 0.3
"""A page of which this share of the characters is read confidently lies the right way up."""
FEWEST_IN_RUN = 40
"""Words. Fewer are not worth another start of Tesseract."""
_ONE_LINE = "--psm 7 -c tessedit_do_invert=0 -c load_system_dawg=0 -c load_freq_dawg=0"
"""Each image is one line of dark text, and no word list may correct what stands there."""


class ReadingError(RefusalError):
    """Tesseract is missing, failed or ran out of time."""


@dataclass(frozen=True)
class Reader:
    languages: tuple[str, ...] = ("eng",)
    timeout: float = 180.0
    """Seconds for each run of Tesseract."""
    program: str = "tesseract"

    def read(
        self, grey: np.ndarray, dpi: float, like: Reading | None = None, known: Reading | None = None
    ) -> Reading:
        """Read a grey or RGB image of dark text on light paper. Boxes refer to the image as given.

        `like` is the reading that this one will be compared with: both are made the same way up.
        `known` is an existing reading of this page, which saves a run.
        """
        if like is not None:
            return self._read_turned(grey, dpi, like.turns)
        reading = known or self._read_turned(grey, dpi, 0)
        if reading.confident_characters > UPRIGHT_SHARE * reading.characters:
            return reading
        turns = self._turns_to_upright(grey, dpi)
        if turns == reading.turns:
            return reading
        return max(reading, self._read_turned(grey, dpi, turns), key=lambda r: r.confident_characters)

    def read_words(self, crops: Sequence[np.ndarray], dpi: float) -> list[str]:
        """Read upright uint8 crops, in one run for each spare thread, and return their texts without spaces.

        Each is a page of its own, so its text depends on its pixels alone and not on any layout.
        """
        runs = max(min(spare_threads(), len(crops) // FEWEST_IN_RUN), 1)
        parts = (crops[len(crops) * run // runs : len(crops) * (run + 1) // runs] for run in range(runs))
        return [text for texts in each(partial(self._read_run, dpi=dpi), parts) for text in texts]

    def _read_run(self, crops: Sequence[np.ndarray], dpi: float) -> list[str]:
        if not crops:
            return []
        table = self._run(crops, "tsv", f"--dpi {round(dpi)} {_ONE_LINE} -c tessedit_create_tsv=1")
        rows = [line.split("\t") for line in table.decode(errors="replace").splitlines()[1:]]
        if sum(row[0] == "1" for row in rows) != len(crops):  # each page has one row of level 1
            raise ReadingError("Tesseract did not answer for every word")
        texts = [""] * len(crops)
        for row in rows:
            texts[int(row[1]) - 1] += row[-1].strip()
        return texts

    def _read_turned(self, grey: np.ndarray, dpi: float, turns: int) -> Reading:
        hocr = self._run([np.rot90(grey, turns)], "hocr", f"--dpi {round(dpi)} -c tessedit_create_hocr=1")
        try:
            return parse_hocr(hocr).turned_back(turns, grey.shape)
        except ParseError as error:
            raise ReadingError(f"Tesseract's answer is not hOCR: {error}") from error

    def _turns_to_upright(self, grey: np.ndarray, dpi: float) -> int:
        try:
            answer = self._run([grey], "osd", f"--dpi {round(dpi)} --psm 0")
        except ReadingError:  # its answer to a page with too few characters to tell
            return 0
        degrees = re.search(rb"Orientation in degrees: (\d+)", answer)
        return int(degrees[1]) // 90 if degrees else 0

    def _run(self, images: Sequence[np.ndarray], output: str, options: str) -> bytes:
        tesseract, language = (
            _pytesseract(self.program),
            "osd" if output == "osd" else "+".join(self.languages),
        )
        with tempfile.TemporaryDirectory() as folder:
            path = _saved(images, Path(folder))
            try:
                return tesseract.run_and_get_output(path, output, language, options, 0, self.timeout, True)
            except tesseract.TesseractError as error:
                raise ReadingError(f"Tesseract failed with status {error.status}: {error.message}") from error
            except RuntimeError as error:
                raise ReadingError(f"Tesseract took more than {self.timeout:g} s") from error
            except FileNotFoundError as error:
                raise ReadingError("Tesseract gave no answer") from error
            except OSError as error:
                raise ReadingError(f"Tesseract could not be started: {error}") from error


@cache
def _pytesseract(program: str) -> Any:
    """Load a copy of pytesseract whose runs have one thread each, since pages already run side by side.

    Only the environment can tell Tesseract so, and pytesseract passes on the process's. Changing it in a
    private copy of the module leaves `os.environ`, and every other user of pytesseract, as they were.
    """
    spec = importlib.util.find_spec("pytesseract.pytesseract")
    assert spec and spec.loader
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.environ = ChainMap({"OMP_THREAD_LIMIT": "1"}, os.environ)
    module.tesseract_cmd = program
    return module


def _saved(images: Sequence[np.ndarray], folder: Path) -> str:
    """Write one file. A black and white page becomes a PBM, which spares Tesseract its thresholding."""
    if len(images) > 1:
        written = cv2.imwritemulti(path := str(folder / "words.tif"), images)
    elif images[0].ndim == 3:
        written = cv2.imwrite(path := str(folder / "page.ppm"), images[0][..., ::-1])
    else:
        is_grey = cv2.countNonZero(cv2.inRange(images[0], np.array(1), np.array(254)))
        written = cv2.imwrite(path := str(folder / ("page.pgm" if is_grey else "page.pbm")), images[0])
    if not written:
        raise ReadingError("the image for Tesseract could not be written")
    return path
