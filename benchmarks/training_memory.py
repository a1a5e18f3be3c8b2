"""Peak memory of `kanhe train` on 1,000 and on 10,000 documents.

The files are forty small licences, each many times over with a different tail, so that every one
is stored and loaded as a document of its own. Their OCR is done once and put in the cache.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import realdata
from benchmarks.assess import peak_megabytes
from kanhe.documents.submission import Submission
from kanhe.features.pipeline.cache import content_key, reading_cache
from kanhe.features.pipeline.extractor import FeatureExtractor


def main():
    paths = sorted((row["path"] for row in realdata.licences()), key=lambda p: p.stat().st_size)[
        :40
    ]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KANHE_HOME"] = str((folder := Path(scratch)) / "home")
        with FeatureExtractor() as extractor:
            list(extractor.for_training(Submission.of_files([each]) for each in paths))
        cache, files, rows = reading_cache(), [each.read_bytes() for each in paths], []
        for number in range(10_000):
            source = files[number % len(files)]
            (folder / f"{number}.jpg").write_bytes(data := source + number.to_bytes(4))
            cache.put(content_key(data), cache.get(content_key(source)), required=True)
            rows.append(f"s{number},{number}.jpg,0\n")
        for count in (1000, 10_000):
            (manifest := folder / "m.csv").write_text(
                "submission,file,label\n" + "".join(rows[:count])
            )
            train = [
                "train",
                manifest,
                "--out",
                folder / "model",
                "--rounds",
                "110",
                "--detector-rounds",
                "100",
            ]
            print(
                json.dumps({count: peak_megabytes([sys.executable, "-m", "kanhe", *train])}),
                flush=True,
            )


if __name__ == "__main__":
    main()
