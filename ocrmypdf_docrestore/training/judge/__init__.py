"""Train the network that judges whether a changed glyph is still the same character.

Run `python -m ocrmypdf_docrestore.training.judge --help`. The model card is docs/judge.md.
"""
