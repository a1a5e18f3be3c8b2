"""How often each cheap trick is accepted, on 20 real licences that are accepted untouched.

`--held-out` takes licences that were kept out of tuning. Any other arguments name tricks.
"""

import dataclasses
import itertools
import json
import random
import sys
from collections import Counter

import kanhe
from benchmarks import realdata
from benchmarks.checks.cheap_tricks import TRICKS, Licence, saved
from kanhe.documents.submission import Submission

COUNT = 20


def assess(assessor, played):
    submissions = (
        dataclasses.replace(Submission.of_files(files), declared=declared)
        for files, declared in played
    )
    return assessor.assess_all(submissions, as_of=realdata.TODAY)


def accepted_licences(assessor, held_out):
    """The seal must have been read, as that tells a trick where it is."""
    rows = realdata.uploads(held_out) + realdata.licences(held_out)
    pictures, again = itertools.tee(realdata.picture_of(row["path"]) for row in rows)
    results = assess(assessor, (([saved(each)], kanhe.Declared()) for each in pictures))
    for picture, result in zip(again, results, strict=True):
        read = result.documents[0]
        sealed = "authority" in read.fields and "medium" not in read.fields
        if result.decision == "accept" and sealed and not read.turns:
            yield Licence(picture, read.fields, {k: v.box for k, v in read.field_details.items()})


def main():
    wanted = [each for each in sys.argv[1:] if not each.startswith("-")]
    with kanhe.Assessor("none", cache=False, scope=False) as assessor:
        licences = list(accepted_licences(assessor, "--held-out" in sys.argv))
        for trick in (each for each in TRICKS if each.__name__ in wanted or not wanted):
            rng = random.Random(trick.__name__)
            pairs = zip(licences, licences[1:] + licences[:1], strict=True)
            played = itertools.islice(filter(None, (trick(*pair, rng) for pair in pairs)), COUNT)
            decisions = Counter(each.decision for each in assess(assessor, played))
            print(json.dumps({trick.__name__: decisions}), flush=True)


if __name__ == "__main__":
    main()
