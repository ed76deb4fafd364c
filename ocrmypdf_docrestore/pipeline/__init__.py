"""The stages of a job: admit the input, flatten pages before OCR, compress images after it."""
