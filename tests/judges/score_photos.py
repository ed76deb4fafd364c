"""Score flattened pages against the truth that lies beside their photos.

    python -m tests.judges.score_photos corpus/photos/invoices RESULTS

RESULTS holds NAME.pdf or NAME.png for each photo NAME.jpg. Every result is brought to one
size and read by Tesseract, so only its pixels count. A missing result is an error.

missed  share of the true words that were not read, in any order (the headline figure)
cer     character error rate; order counts, so it means little for tables or for the
        DocUNet texts, which are themselves OCR output with its junk
shift   mean optical-flow distance of the ink to NAME.flat.png, in pixels at 680 x 880,
        after removing scale and offset on each axis (the printer added margins)

Needs numpy, OpenCV, rapidfuzz, tesseract and pdftoppm (Poppler).
"""

import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

LONG_SIDE = 2600
FLOW_SIZE = (680, 880)


def load(results: Path, name: str) -> np.ndarray:
    pdf = results / f"{name}.pdf"
    if pdf.exists():
        render = ["pdftoppm", "-gray", "-singlefile", "-scale-to", str(LONG_SIDE), pdf]
        data = subprocess.check_output(render)
    else:
        data = (results / f"{name}.png").read_bytes()
    page = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    scale = LONG_SIDE / max(page.shape)
    return cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)


def read(page: np.ndarray) -> str:
    pgm = cv2.imencode(".pgm", page)[1].tobytes()
    env = os.environ | {"OMP_THREAD_LIMIT": "1"}
    command = ["tesseract", "-", "-", "--dpi", "240"]
    return subprocess.run(command, input=pgm, capture_output=True, env=env, check=True).stdout.decode()


def shift(page: np.ndarray, flat: np.ndarray) -> float:
    def unshaded(image: np.ndarray) -> np.ndarray:
        small = cv2.resize(image, FLOW_SIZE, interpolation=cv2.INTER_AREA)
        paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((21, 21), np.uint8))
        return cv2.divide(small, paper, scale=255)

    truth = unshaded(flat)
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(truth, unshaded(page), None)
    ys, xs = np.nonzero(truth < 200)
    moves = zip((xs, ys), flow[ys, xs].T, strict=True)
    return float(np.hypot(*(d - np.polyval(np.polyfit(at, d, 1), at) for at, d in moves)).mean())


def score(text_file: Path, results: Path) -> tuple[float, float, float]:
    page = load(results, text_file.stem)
    truth, seen = (" ".join(t.split()) for t in (text_file.read_text(), read(page)))
    true_words, seen_words = (Counter(re.findall(r"\w{2,}", t)) for t in (truth, seen))
    flat = text_file.with_suffix(".flat.png")
    return (
        (true_words - seen_words).total() / true_words.total(),
        Levenshtein.distance(truth, seen) / len(truth),
        shift(page, cv2.imread(str(flat), cv2.IMREAD_GRAYSCALE)) if flat.exists() else float("nan"),
    )


def main(photos: Path, results: Path) -> np.ndarray:
    texts = sorted(t for t in photos.glob("*.txt") if t.with_suffix(".jpg").exists())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scores = np.array(list(pool.map(lambda t: score(t, results), texts)))
    means = scores.mean(0)
    for name, row in [*zip((t.stem for t in texts), scores, strict=True), (f"mean of {len(texts)}", means)]:
        print("{:40} missed {:.3f}  cer {:.3f}  shift {:.1f}".format(name, *row))
    return means


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
