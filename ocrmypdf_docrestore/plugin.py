"""The hooks that OCRmyPDF calls."""
