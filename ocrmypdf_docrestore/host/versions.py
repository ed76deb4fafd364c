"""Which OCRmyPDF this is. The module uses only what every version has, so that it can refuse the others."""

import os
import re
from typing import Any

import ocrmypdf
from ocrmypdf.exceptions import BadArgsError

from ocrmypdf_docrestore.options import OptionError, Settings, settings_from

_VERSION = tuple(map(int, re.findall(r"\d+", ocrmypdf.__version__)[:2]))
SUPPORTED = (16, 6) <= _VERSION < (18,)
"""Before 16.6 the host works on a link to the user's file, in which no page may be replaced."""
REFUSAL = f"docrestore needs OCRmyPDF 16.6 to 17.x, and this is {ocrmypdf.__version__}"
BEFORE_17 = _VERSION < (17,)
"""Then the options are an argparse namespace, and the host does not use PDFium."""

Options = Any
"""The host's `OcrOptions`, or its namespace before 17."""


def keywords(options: Options) -> dict[str, Any]:
    """Return the dictionary in which the host keeps the options of plugins."""
    return options.extra_attrs if hasattr(options, "extra_attrs") else options.__dict__


def requested(options: Options) -> Settings | None:
    """Return the settings of a job that asks for the plugin, or None for one that does not."""
    try:
        settings = settings_from(keywords(options), os.environ)
    except OptionError as error:
        raise BadArgsError(str(error)) from None
    if settings and not SUPPORTED:
        raise BadArgsError(REFUSAL)
    return settings
