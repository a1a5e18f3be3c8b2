"""PassportEye on a folder of pictures. Runs in its own environment, and needs Tesseract."""

import json
import sys
import warnings
from pathlib import Path

from passporteye import read_mrz

warnings.simplefilter("ignore")
zones = [read_mrz(str(path)) for path in sorted(Path(sys.argv[1]).iterdir())]
found = [zone for zone in zones if zone is not None and zone.mrz_type]
print(
    json.dumps(
        {
            "of": len(zones),
            "zone found": len(found),
            "all checks pass": sum(bool(zone.valid) for zone in found),
        }
    )
)
