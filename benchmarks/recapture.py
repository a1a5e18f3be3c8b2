"""How many real pictures get `screen_photo` and `photocopy`."""

import argparse
import json

import kanhe
from benchmarks.realdata import DATA
from kanhe.documents.submission import Submission

_SCENES = [
    f"recapture/{each}" for each in ("screen-laptop", "screen-mobile", "screen-print", "real")
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="*", default=[*_SCENES, "grey-copies", "licences", "uploads"]
    )
    folders = parser.parse_args().folders
    if not DATA.is_dir():
        raise SystemExit(f"skipped: no real data at {DATA}; set KANHE_DATA")
    with kanhe.Assessor(None) as assessor:
        for folder in folders:
            files = sorted((DATA / folder).glob("*.jpg"))
            results = assessor.assess_all(map(Submission.of_files, files))
            codes = [{each.code for each in result.all_findings} for result in results]
            parts = {folder: codes}
            if (
                folder in _SCENES
            ):  # The threshold was tuned on the first, third, fifth file and so on.
                parts[f"{folder}, held out"] = codes[1::2]
            for name, part in parts.items():
                counts = {c: sum(c in each for each in part) for c in ("screen_photo", "photocopy")}
                print(json.dumps({name: {"files": len(part), **counts}}), flush=True)


if __name__ == "__main__":
    main()
