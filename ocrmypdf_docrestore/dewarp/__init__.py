"""Photos of paper in, flat and evenly lit pages out. docs/dewarping.md describes the steps."""

from ocrmypdf_docrestore.dewarp.chain import FlatPage, Flattening, flatten, proposals
from ocrmypdf_docrestore.dewarp.model import Model, ModelError, load_model

__all__ = ["FlatPage", "Flattening", "Model", "ModelError", "flatten", "load_model", "proposals"]
