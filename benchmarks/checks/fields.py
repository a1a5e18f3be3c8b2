"""How well the fields of real uploads are read, and how many honest licences are accepted.

`--held-out` takes the files that were kept out of tuning. Disagreements go to standard error.
"""

import difflib
import json
import re
import sys
import unicodedata
from collections import Counter

import kanhe
from benchmarks import realdata
from kanhe.documents.submission import Submission
from kanhe.documents.values.dates import DATE, date_of
from kanhe.documents.values.identifiers import tidy_code

EXACT, ALIKE = ("code", "name", "representative", "established"), ("address", "capital", "scope")
# Labels that differ from what the picture plainly shows. They are counted apart.
WRONG_LABELS = {
    "code": ("049", "217", "318"),
    "name": ("053", "093", "167", "322"),
    "established": ("018", "090"),
    "capital": ("122", "218"),
    "address": ("004",),
}
NOT_CURRENT = {"expired", "licence_superseded"}


def label_of(row, name):
    text = "".join(unicodedata.normalize("NFKC", row[name]).split())
    if name == "established" and (found := DATE.search(text)):
        return str(date_of(found))
    if name == "capital":  # On the oldest licences, the label has the paid-in capital after it.
        return re.sub(r"(?<=[元圆整])(?:\(?人民币\)?)?[^元圆整()]+万[元圆]整?$", "", text)
    return tidy_code(text) if name == "code" else text


def value_of(result, name):
    fields = result.documents[0].fields
    return (
        fields.get("credit_code") or fields.get("registration_number")
        if name == "code"
        else fields.get(name)
    )


def outcome(value, label, name):
    alike = (
        name in ALIKE and difflib.SequenceMatcher(None, value or "", label, False).ratio() >= 0.9
    )
    return "right" if value == label or alike else "wrong" if value else "absent"


def accuracy(rows, results, name):
    counts = Counter()
    for row, result in zip(rows, results, strict=True):
        if label := label_of(row, name):
            found = outcome(value := value_of(result, name), label, name)
            slip = row["path"].stem in WRONG_LABELS.get(name, ())
            counts["wrong label" if slip else found] += 1
            if found != "right" and not slip:
                print(f"  {row['file']} {name}: {value} for {label}", file=sys.stderr)
    return counts


def decisions(results):
    """Every licence that is not too old counts, even if it is hard to read."""
    current = [e for e in results if NOT_CURRENT.isdisjoint(f.code for f in e.all_findings)]
    return {
        "licences": len(results),
        "current": len(current),
        "high": {
            each.submission: codes
            for each in results
            if (codes := [f.code for f in each.all_findings if f.severity == "high"])
        },
        "current and not accepted": {
            each.submission: sorted({f.code for f in each.all_findings})
            for each in current
            if each.decision != "accept"
        },
        **{
            f"with {name}": sum(name in each.documents[0].fields for each in results)
            for name in ("authority", "issued")
        },
    }


def main():
    held_out = "--held-out" in sys.argv
    with kanhe.Assessor("none", cache=False) as assessor:
        for folder, rows in (
            ("uploads", realdata.uploads(held_out)),
            ("licences", realdata.licences(held_out)),
        ):
            submissions = [Submission.of_files([row["path"]]) for row in rows]
            results = list(assessor.assess_all(submissions, as_of=realdata.TODAY))
            for name in (*EXACT, *ALIKE) if folder == "uploads" else ():
                print(json.dumps({name: accuracy(rows, results, name)}))
            print(json.dumps({folder: decisions(results)}), flush=True)


if __name__ == "__main__":
    main()
