"""Flatten, restore and compress scanned pages inside OCRmyPDF."""
