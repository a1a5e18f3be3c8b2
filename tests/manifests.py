"""Changed copies of a manifest."""

import csv


def rewritten(manifest, path, **columns):
    """A copy, in which each of `columns` is a function of the row."""
    with manifest.open(encoding="utf-8") as file:
        rows = [row | {"file": manifest.parent / row["file"]} for row in csv.DictReader(file)]
    rows = [row | {name: cell(row) for name, cell in columns.items()} for row in rows]
    with path.open("w", encoding="utf-8") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(rows)
    return path
