"""Render photos of paper, train the dewarping networks on them and export the result.

Run `python -m ocrmypdf_docrestore.training --help`. Nothing else in the package imports this, or torch.
"""
