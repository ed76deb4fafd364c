"""Render photos of paper, train the project's networks on them and export the result.

Run `python -m ocrmypdf_docrestore.training --help`. Nothing else in the package imports this, or torch.
"""
