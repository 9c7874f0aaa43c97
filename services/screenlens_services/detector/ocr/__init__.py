"""Text recognition (OCR), and the assignment of words to elements."""
