"""How well one model catches edits of real documents. It prints one line of JSON for each figure.

edits: licences edited by `benchmarks.forger`, which shares no routine or font with training.
genuine: edit findings on the same licences without an edit.
templates: `filled-templates/`, with their checksums disregarded.
others: `edited-by-others/`.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import kanhe
from benchmarks.edit_figures import (
    assessed,
    false_alarms,
    forged,
    has_edit_finding,
    rankings,
    show,
    spread,
)
from benchmarks.realdata import DATA, TODAY
from kanhe.assessment.builder import in_file
from kanhe.documents.submission import Submission
from kanhe.model.base import BASE

_PARTS = ("edits", "genuine", "templates", "others")
# The templates' codes are random. A real forger's code would pass every check of the code.
_CODE_FINDINGS = (
    "credit_code_invalid",
    "region_unknown",
    "code_date_mismatch",
    "entity_type_mismatch",
    "qr_code_mismatch",
)


def edits_and_genuine(assessor, folder, parts, limit):
    pictures = assessed(assessor, folder, limit)
    figures = rankings(pictures) if "edits" in parts else {}
    if "genuine" in parts:
        figures |= false_alarms(pictures + assessed(assessor, folder / "originals", limit))
    for name, each in figures.items():
        show(name, each)


def templates(assessor, limit):
    files = spread(sorted(DATA.glob("filled-templates/*.jpg")), limit)
    results = [assessor.assess(each, as_of=TODAY) for each in files]
    reviewed = [each for each in results if each.decision == "review"]
    found = [{f.code for f in each.all_findings if f.severity == "high"} for each in reviewed]
    codes = [code for each in found for code in each]
    figures = {
        "files": len(files),
        "review": len(reviewed),
        # The policy cannot hide a failed checksum from the risk, so this leaves the risk out.
        "review_by_findings_alone": sum(bool(each - set(_CODE_FINDINGS)) for each in found),
        "edit_findings": sum(map(has_edit_finding, results)),
        "high_findings": {code: codes.count(code) for code in sorted(set(codes))},
    }
    show("filled-templates", figures)


def others(assessor, limit):
    for maker in ("human", "program", "genuine"):
        files = spread(sorted(DATA.glob(f"edited-by-others/{maker}-*.jpg")), limit)
        results = [assessor.assess(each, as_of=TODAY) for each in files]
        figures = {"files": len(files), "edit_findings": sum(map(has_edit_finding, results))}
        if maker != "genuine":
            figures["top_box_on_edit"] = sum(_top_box_is_on_edit(assessor, each) for each in files)
        show(f"edited-by-others, {maker}", figures)


def _top_box_is_on_edit(assessor, path):
    # A result has no box for a suspect below the threshold, so this asks the assessor's pipeline.
    [scored] = assessor._pipeline.score_all([Submission.of_files(path)], assessor._models)
    documents = zip(scored.extracted.documents, scored.scores[0].detections, strict=True)
    suspects = [(each, d.transcript) for d, found in documents for each in found.suspects]
    if not suspects:
        return False
    suspect, transcript = max(suspects, key=lambda pair: pair[0].logit)
    left, top, right, bottom = in_file(suspect.box, transcript)
    with Image.open(path.with_suffix(".mask.png")) as mask:
        edited = np.rot90(np.asarray(mask.convert("L")) > 127, transcript.turns)
    return bool(edited[top:bottom, left:right].any())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="by default, all of them")
    parser.add_argument("--model", type=Path, help="by default, the one that comes with kanhe")
    parser.add_argument("--pictures", type=Path, help="a folder to keep dev/ and test/ in")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--limit", type=int, help="the most documents of each set, for a trial")
    options = parser.parse_args()
    if not (parts := set(options.parts or _PARTS)) <= set(_PARTS):
        parser.error(f"the parts are {', '.join(_PARTS)}")
    if not DATA.is_dir():
        raise SystemExit(f"skipped: no real data at {DATA}; set KANHE_DATA")

    policy = kanhe.Policy(effects=dict.fromkeys(_CODE_FINDINGS, "none"))
    with tempfile.TemporaryDirectory() as scratch:
        pictures = options.pictures or Path(scratch)
        os.environ.setdefault("KANHE_HOME", str(pictures / "home"))
        with kanhe.Assessor(options.model or BASE, policy=policy) as assessor:
            if parts & {"edits", "genuine"}:
                edits_and_genuine(assessor, forged(pictures, options.split), parts, options.limit)
            if "templates" in parts:
                templates(assessor, options.limit)
            if "others" in parts:
                others(assessor, options.limit)


if __name__ == "__main__":
    main()
