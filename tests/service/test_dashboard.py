import time

import numpy as np
import pytest

from kanhe.service.review.dashboard import figures
from kanhe.service.storage import schema
from kanhe.service.storage.store import Store


@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0, 0.1), (1, 0.25, 9)])
def test_volume_and_drift(tmp_path, shift, low, high):
    generator = np.random.default_rng(0)
    blank = dict.fromkeys(("wrapped_key", "sealed_request", "fingerprint"), b"") | {
        "key_id": 1,
        "model": "m",
        "decision": "accept",
    }
    rows = [
        blank
        | {
            "token": f"{days}-{n}",
            "created": time.time() - days * 86400,
            "risk": generator.normal(mean),
        }
        for days, mean in ((14, 0), (2, shift))
        for n in range(500)
    ]
    with Store(tmp_path) as store:
        store.rows(schema.cases.insert().values(rows))
        found = figures(store, "m")
        assert figures(store, "another model").drift is None
    assert low <= found.drift.stability < high
    assert sorted(each.total() for each in found.volume.values())[-3:] == [0, 500, 500]
