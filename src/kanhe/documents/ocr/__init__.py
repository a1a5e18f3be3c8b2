"""Text detection and recognition, with the PP-OCR networks that ship in RapidOCR's wheel."""
