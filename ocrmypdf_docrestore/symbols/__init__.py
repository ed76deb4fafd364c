"""Learn a dictionary under an entropy model, and code pages exactly as symbols and instances."""

from ocrmypdf_docrestore.symbols.coding import CodedGroup, encode

__all__ = ["CodedGroup", "encode"]
