"""On any error a page keeps its original image, and the log says why."""

from collections.abc import Iterator
from contextlib import contextmanager

from ocrmypdf_docrestore.audit.record import PageRecord
from ocrmypdf_docrestore.host import log
from ocrmypdf_docrestore.refusal import RefusalError

UNEXPECTED = "after an error"


@contextmanager
def left_alone_on_error(reasons: list[str], outcome: str) -> Iterator[None]:
    """Turn an error into a reason. The work inside must change the document last, or not at all."""
    try:
        yield
    except RefusalError as error:
        reasons.append(f"{outcome}: {error}")
    except Exception as error:  # whatever a damaged file provokes, the job goes on without this page
        reasons.append(f"{outcome} {UNEXPECTED}: {type(error).__name__}: {error}")
        log.warning("docrestore: %s", reasons[-1])
        log.debug("docrestore: the traceback", exc_info=True)


def log_reasons(pages: list[PageRecord]) -> None:
    """One line for each reason, with the pages that it applies to."""
    affected: dict[str, list[int]] = {}
    for page in pages:
        for reason in dict.fromkeys(page.reasons + [why for image in page.images for why in image.reasons]):
            affected.setdefault(reason, []).append(page.number)
    for reason, numbers in affected.items():
        listed = ", ".join(map(str, numbers[:8])) + f" and {len(numbers) - 8} more" * (len(numbers) > 8)
        log.info("docrestore: page%s %s: %s", "s" * (len(numbers) > 1), listed, reason)
