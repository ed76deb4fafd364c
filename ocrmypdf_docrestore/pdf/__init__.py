"""Find, read and replace the images and pages of a PDF."""
