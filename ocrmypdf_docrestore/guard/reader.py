"""Run Tesseract on an array, the right way up."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

import cv2
import numpy as np

from ocrmypdf_docrestore.guard.reading import Reading, parse_hocr
from ocrmypdf_docrestore.refusal import RefusalError

LEGIBLE_SHARE = 0.6
"""With fewer of its characters read confidently, a page may be lying on its side or its head."""


class ReadingError(RefusalError):
    """Tesseract is missing, failed or ran out of time."""


@dataclass(frozen=True)
class Reader:
    languages: tuple[str, ...] = ("eng",)
    timeout: float = 180.0
    """Seconds for each run of Tesseract."""

    def read(
        self, grey: np.ndarray, dpi: float, like: Reading | None = None, known: Reading | None = None
    ) -> Reading:
        """Read a uint8 image of dark text on light paper. Boxes refer to the image as given.

        `like` is the reading that this one will be compared with: both are made the same way up.
        `known` is an existing reading of these very pixels, which saves a run.
        """
        if like is not None:
            return self._read_turned(grey, dpi, like.turns)
        reading = known or self._read_turned(grey, dpi, 0)
        if reading.confident_characters > LEGIBLE_SHARE * reading.characters:
            return reading
        turns = self._turns_to_upright(grey, dpi)
        if turns == reading.turns:
            return reading
        return max(reading, self._read_turned(grey, dpi, turns), key=lambda r: r.confident_characters)

    def _read_turned(self, grey: np.ndarray, dpi: float, turns: int) -> Reading:
        arguments = ["-l", "+".join(self.languages), "-c", "tessedit_create_hocr=1"]
        hocr = self._run(np.rot90(grey, turns), dpi, arguments)
        try:
            return parse_hocr(hocr, grey.shape, turns)
        except ParseError as error:
            raise ReadingError(f"Tesseract's answer is not hOCR: {error}") from error

    def _turns_to_upright(self, grey: np.ndarray, dpi: float) -> int:
        try:
            answer = self._run(grey, dpi, ["-l", "osd", "--psm", "0"])
        except ReadingError:  # its answer to a page with too few characters to tell
            return 0
        degrees = re.search(rb"Orientation in degrees: (\d+)", answer)
        return int(degrees[1]) // 90 if degrees else 0

    def _run(self, grey: np.ndarray, dpi: float, arguments: list[str]) -> bytes:
        try:
            with tempfile.TemporaryDirectory() as folder:  # it takes standard input a byte at a time
                (image := Path(folder, "page.pnm")).write_bytes(_image_file(grey))
                return subprocess.run(
                    ["tesseract", image, "-", "--dpi", str(round(dpi)), *arguments],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    check=True,
                    timeout=self.timeout,
                    # Pages already run side by side, and Tesseract's own threads then only fight.
                    env=os.environ | {"OMP_THREAD_LIMIT": "1"},
                ).stdout
        except subprocess.TimeoutExpired as error:
            raise ReadingError(f"Tesseract took more than {self.timeout:g} s") from error
        except subprocess.CalledProcessError as error:
            detail = " ".join(error.stderr.decode(errors="replace").split())
            raise ReadingError(f"Tesseract failed with status {error.returncode}: {detail}") from error
        except OSError as error:
            raise ReadingError(f"Tesseract could not be started: {error}") from error


def _image_file(grey: np.ndarray) -> bytes:
    """PBM if the image is black and white, which spares Tesseract its thresholding; else PGM."""
    black_and_white = not cv2.countNonZero(cv2.inRange(grey, np.array(1), np.array(254)))
    return cv2.imencode(".pbm" if black_and_white else ".pgm", grey)[1].tobytes()
