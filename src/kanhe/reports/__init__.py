"""The demo, and the HTML reports on what federating gained."""
