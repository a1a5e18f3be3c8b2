"""Limits on uploads. Each is far above what merchants send."""

MAX_FILE_BYTES = 100 << 20
MAX_PIXELS = 210_000_000
MAX_PAGES = 30
MAX_FILES = 50
"""In one submission."""
MAX_SECONDS = 120
"""For one file."""
MAX_MANIFEST_BYTES = 1 << 30
MAX_WORKBOOK_BYTES = 512 << 20
"""Once it is unpacked."""
