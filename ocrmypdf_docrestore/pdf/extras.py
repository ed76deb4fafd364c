"""Describe what a PDF holds beside its pages' contents, in terms that survive being saved again."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream, String

_TOLD_BY = ("/Contents", "/T", "/V", "/AS", "/URI", "/JS", "/N", "/QuadPoints", "/InkList", "/Vertices", "/L")
"""The entries that hold what an annotation, a field or an action says."""
_UNSEEN = 2 | 32
"""The annotation flags Hidden and NoView."""
_PRINT = 4
MOST_DEPTH = 64
"""Levels of fields, bookmarks or actions. A file with more has a cycle."""


@dataclass(frozen=True)
class Extra:
    """An annotation, link, field, attachment or bookmark."""

    kind: str
    says: str
    leads_to: int | None = None
    """The page of this file that it leads to, from 0."""
    rectangle: tuple[float, ...] | None = None
    """Left, bottom, right and top in its page's own coordinates, if it lies on one."""


class Extras:
    """Reads the extras of one file."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._numbers = {page.obj.objgen: number for number, page in enumerate(pdf.pages)}

    def on_page(self, page: pikepdf.Page) -> list[Extra]:
        """Return the page's annotations. A pop-up is only the window of another one."""
        return [
            self._annotation(one)
            for one in _dictionaries(page.obj.get("/Annots"))
            if one.get("/Subtype") != Name.Popup
        ]

    def of_document(self) -> list[Extra]:
        """Return the fields, attachments and bookmarks."""
        root = self._pdf.Root
        attachments = [
            Extra("attachment", f"{name} {_file(spec)}")
            for name, spec in self._named("/EmbeddedFiles").items()
        ]
        fields = _fields(_entry(root, "/AcroForm", "/Fields"), ())
        return [*attachments, *fields, *self._bookmarks(_entry(root, "/Outlines", "/First"), (), set())]

    def _annotation(self, annotation: pikepdf.Object) -> Extra:
        kind = {"/Link": "link", "/Widget": "field"}.get(str(annotation.get("/Subtype")), "annotation")
        parts = [_text(annotation.get("/Subtype")) * (kind == "annotation"), _says(annotation)]
        parts += [_file(annotation.get("/FS")), _actions(annotation.get("/A"))]
        parts += ["(hidden)"] * bool(int(annotation.get("/F", 0)) & _UNSEEN)
        edges = annotation.get("/Rect")
        rectangle = tuple(map(float, edges)) if isinstance(edges, Array) and len(edges) == 4 else None
        return Extra(kind, " ".join(filter(None, parts)), self._destination(annotation), rectangle)

    def _bookmarks(self, item: object, above: tuple[str, ...], seen: set) -> Iterator[Extra]:
        while isinstance(item, Dictionary) and item.objgen not in seen and len(above) < MOST_DEPTH:
            seen.add(item.objgen)
            path = (*above, _text(item.get("/Title")))
            yield Extra(
                "bookmark", f"{' › '.join(path)} {_actions(item.get('/A'))}".strip(), self._destination(item)
            )
            yield from self._bookmarks(item.get("/First"), path, seen)
            item = item.get("/Next")

    def _destination(self, owner: pikepdf.Object) -> int | None:
        place = _entry(owner, "/A", "/D") if _entry(owner, "/A", "/S") == Name.GoTo else owner.get("/Dest")
        if isinstance(place, Name | String):
            name = _text(place)
            named = self._named("/Dests")
            place = named[name] if name in named else _entry(self._pdf.Root, "/Dests", f"/{name}")
        place = place.get("/D") if isinstance(place, Dictionary) else place
        page = place[0] if isinstance(place, Array) and len(place) else None
        return (
            self._numbers.get(page.objgen)
            if isinstance(page, Dictionary)
            else page
            if isinstance(page, int)
            else None
        )

    def _named(self, key: str) -> pikepdf.NameTree | dict:
        tree = _entry(self._pdf.Root, "/Names", key)
        return (
            pikepdf.NameTree(self._pdf.make_indirect(tree) if not tree.is_indirect else tree)
            if isinstance(tree, Dictionary)
            else {}
        )


def make_printable(pdf: pikepdf.Pdf) -> bool:
    """Give the flag Print to each visible link or drawn annotation, and tell whether any lacked it."""
    lacking = [
        one
        for page in pdf.pages
        for one in _dictionaries(page.obj.get("/Annots"))
        if not int(one.get("/F", 0)) & (_UNSEEN | _PRINT)
        and (one.get("/Subtype") == Name.Link or "/AP" in one)
    ]
    for one in lacking:
        one.F = int(one.get("/F", 0)) | _PRINT
    return bool(lacking)


def _fields(fields: object, above: tuple[str, ...]) -> Iterator[Extra]:
    for field in _dictionaries(fields) if len(above) < MOST_DEPTH else ():
        path = (*above, _text(field.get("/T")))
        if "/T" in field or "/V" in field:
            yield Extra("field", f"{'.'.join(filter(None, path))} = {_text(field.get('/V'))}")
        yield from _fields(field.get("/Kids"), path)


def _actions(actions: object, depth: int = 0) -> str:
    """Describe a chain of actions. One that only leads to a page is described by `Extra.leads_to`."""
    parts = []
    for action in _dictionaries(actions) if depth < MOST_DEPTH else ():
        if action.get("/S") != Name.GoTo:
            parts += [_says(action), _file(action.get("/F"))]
        parts.append(_actions(action.get("/Next"), depth + 1))
    return " ".join(filter(None, parts))


def _says(item: pikepdf.Object) -> str:
    return " ".join(filter(None, (_text(item.get(key)) for key in _TOLD_BY)))


def _file(specification: object) -> str:
    """Describe a file by the hash of its contents, or by its name if it is not embedded."""
    if not isinstance(specification, Dictionary):
        return _text(specification)
    contents = [_text(stream) for _, stream in specification.get("/EF", Dictionary()).items()]
    return " ".join(sorted(set(contents))) or _text(specification.get("/UF", specification.get("/F")))


def _text(value: object) -> str:
    if isinstance(value, Stream):
        return (
            f"(SHA-256 {hashlib.sha256(value.read_bytes(pikepdf.StreamDecodeLevel.specialized)).hexdigest()})"
        )
    if isinstance(value, Array):
        return " ".join(_text(one) for one in value if not (isinstance(one, Array) and one.is_indirect))
    if isinstance(value, Dictionary):  # a signature
        return _text(value.get("/Contents")) if isinstance(value.get("/Contents"), String) else ""
    if isinstance(value, Name | String):
        return str(value)[isinstance(value, Name) :]
    return "" if value is None else f"{float(value):.0f}"  # type: ignore[arg-type]


def _dictionaries(value: object) -> list[pikepdf.Object]:
    return [one for one in (value if isinstance(value, Array) else [value]) if isinstance(one, Dictionary)]


def _entry(item: object, *keys: str) -> pikepdf.Object | None:
    """Follow `keys` through nested dictionaries, and return None where one is missing."""
    for key in keys:
        item = item.get(key) if isinstance(item, Dictionary) else None
    return item  # type: ignore[return-value]
