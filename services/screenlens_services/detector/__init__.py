"""The detector service: UI element detection and OCR."""
