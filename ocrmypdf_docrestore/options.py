"""One model behind the flags, the keywords of `ocrmypdf.ocr()` and the environment."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, field_validator, model_validator

SWITCH = "docrestore"

Mode = Literal["restore", "lossless", "generic", "g4"]
Dewarp = Literal["auto", "always", "off"]
Light = Literal["auto", "keep"]
Color = Literal["auto", "keep", "bilevel"]


class OptionError(ValueError):
    """An option has a name or a value that makes no sense."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=())

    mode: Mode = "restore"
    dewarp: Dewarp = "auto"
    color: Color = "auto"
    light: Light = "auto"
    model: str | None = None
    report: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _keep_pixels_by_default(cls, given: dict[str, Any]) -> dict[str, Any]:
        return (
            given if given.get("mode", "restore") == "restore" else {"dewarp": "off", "color": "keep"} | given
        )

    @field_validator("model", mode="before")
    @classmethod
    def _name_or_path(cls, model: object) -> object:
        return os.fspath(model) if isinstance(model, os.PathLike) else model

    @field_validator("report")
    @classmethod
    def _writable(cls, report: Path | None) -> Path | None:
        if report is not None:
            if not report.is_dir() and report.suffix.lower() not in (".json", ".html"):
                raise ValueError("give a file that ends in .json or .html, or a folder that exists")
            folder = report if report.is_dir() else report.parent
            if not os.access(folder, os.W_OK):
                raise ValueError(f"the folder {folder} is missing or cannot be written")
        return report

    @property
    def keeps_pixels(self) -> bool:
        return self.mode != "restore"

    @property
    def uses_symbols(self) -> bool:
        return self.mode in ("restore", "lossless")

    @property
    def wants_pictures(self) -> bool:
        return self.report is not None and self.report.suffix.lower() == ".html" and not self.report.is_dir()


def settings_from(keywords: Mapping[str, Any], environment: Mapping[str, str]) -> Settings | None:
    """Return a job's settings, or None if it does not want the plugin. Keywords outrank the environment."""
    names = [SWITCH, *(f"{SWITCH}_{field}" for field in Settings.model_fields)]
    inherited = {name: environment[name.upper()] for name in names if environment.get(name.upper())}
    own = {name: value for name, value in keywords.items() if name.startswith(SWITCH) and value is not None}
    given = inherited | own
    switch = own.get(SWITCH, bool(own) or inherited.get(SWITCH, bool(inherited)))
    try:
        if not TypeAdapter(bool).validate_python(switch):
            return None
        return Settings.model_validate(
            {name[len(SWITCH) + 1 :]: value for name, value in given.items() if name != SWITCH}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        flag = "-".join([f"--{SWITCH}", *map(str, problem["loc"])])
        advice = "there is no such option" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise OptionError(f"{flag} {problem['input']!s}: {advice.removeprefix('Value error, ')}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "Document restoration",
        "Any of these implies --docrestore. Each is also an environment variable, such as DOCRESTORE=1 "
        "or DOCRESTORE_MODE=lossless.",
    )
    group.add_argument(
        "--docrestore",
        action="store_true",
        default=None,
        help="Flatten page photos, restore scanned glyphs and store them as JBIG2, checked by OCR.",
    )
    group.add_argument(
        "--docrestore-mode",
        choices=get_args(Mode),
        help="restore (default): remove scanner noise from glyphs, within a stated bound. The others keep "
        "every pixel. lossless: JBIG2 with shared dictionaries; generic: JBIG2 with no symbol coding; "
        "g4: CCITT Group 4.",
    )
    group.add_argument(
        "--docrestore-dewarp",
        choices=get_args(Dewarp),
        help="auto flattens photos and leaves flat scans alone. Default: auto in restore mode, else off.",
    )
    group.add_argument(
        "--docrestore-color",
        choices=get_args(Color),
        help="What to do with grey and colour pages. auto: sharp ink over a light colour layer; keep: leave "
        "them to OCRmyPDF; bilevel: force black and white. Default: auto in restore mode, else keep.",
    )
    group.add_argument(
        "--docrestore-light",
        choices=get_args(Light),
        help="On flattened pages, auto (default) removes shadows, and keep leaves the photo's colours alone.",
    )
    group.add_argument(
        "--docrestore-model",
        metavar="NAME_OR_FILE",
        help="The network that flattens photos: asymcnet, dewarpnet or an ONNX file of your own.",
    )
    group.add_argument(
        "--docrestore-report",
        metavar="FILE_OR_FOLDER",
        help="Write what was done to each page to FILE.json or FILE.html, or as JSON into a folder.",
    )
