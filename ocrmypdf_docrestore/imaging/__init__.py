"""What every step does to images, each written once."""
