"""Reading text, codes and dates from a page."""
