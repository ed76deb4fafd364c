"""Every stage ends in one of two ways: with a changed page, or with the reason why the page is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ocrmypdf_docrestore.host import log
from ocrmypdf_docrestore.refusal import RefusalError

Changed = TypeVar("Changed")

UNEXPECTED = "after an error"
"""These words are in the reason whenever a stage failed and did not merely refuse."""


@dataclass(frozen=True)
class Kept:
    """A stage left its page as it was."""

    reason: str


def attempt(outcome: str, stage: Callable[..., Changed], *arguments: Any) -> Changed | Kept:
    """Run a stage, and turn its refusal or its failure into a reason that starts with `outcome`.

    A stage that changes the document must do so last, when nothing can fail any more.
    """
    try:
        return stage(*arguments)
    except RefusalError as refusal:
        return Kept(f"{outcome}: {refusal}")
    except Exception as error:  # whatever a damaged file provokes, the job goes on without this page
        kept = Kept(f"{outcome} {UNEXPECTED}: {type(error).__name__}: {error}")
        log.warning("docrestore: %s", kept.reason)
        log.debug("docrestore: the traceback", exc_info=True)
        return kept
