"""What labels mean for training, and which submissions are held out."""

import datetime
import io
import logging

import numpy as np
import pytest
from PIL import Image

from kanhe._base.errors import InputError
from kanhe.documents.picture_hash import picture_hash
from kanhe.model.calibration import Truth
from kanhe.training.config.settings import Settings
from kanhe.training.data.dataset import CachedDocument, Example
from kanhe.training.data.fusion_batches import FusionBatches
from kanhe.training.data.leakage import leak_in
from kanhe.training.data.splitting import SplitKeys, held_out
from kanhe.training.train import LabelledManifest, prepare


def day(number):
    return datetime.date(2025, 1, 1) + datetime.timedelta(number)


@pytest.mark.parametrize(
    ("labels", "settled", "expected"),
    [
        (("0,", "1,"), None, [(1, False), (1, True)]),
        ((",0", ",0"), day(9), [(1, False), (1, False)]),
        ((",1", ",1"), None, [(2, True)]),
        (("0,1", ",1"), None, [(1, False), (1, True)]),
        (("0,", ","), None, [(1, False)]),
    ],
)
def test_an_empty_label_is_never_genuine(manifests, tmp_path, labels, settled, expected):
    files = sorted(manifests[0].parent.glob("files/00001-*"))
    rows = [f"s1,{file},{label},{day(9)}" for file, label in zip(files, labels, strict=False)]
    (tmp_path / "m.csv").write_text(
        "\n".join(["submission,file,label,submission_label,submitted_at", *rows])
    )
    (examples,) = prepare([LabelledManifest.read(tmp_path / "m.csv", settled)])
    assert [(len(each.documents), each.forged) for each in examples.training] == expected


def test_unsettled_rows_change_neither_what_is_held_out_nor_its_share_of_forgeries(tmp_path):
    rows = [f"s{n},{n}.jpg,{int(n % 20 == 0)},{day(n // 10)}" for n in range(2000)]
    (path := tmp_path / "m.csv").write_text(
        "\n".join(["submission,file,label,submitted_at", *rows])
    )
    _, listed = LabelledManifest.read(path, day(139))
    split_keys = [SplitKeys(each.id, each.submitted_at, (), ()) for each in listed]
    apart = np.array([each.label for each in listed])[held_out(split_keys, private=False)]
    assert len(listed) == 1400 and apart.mean() == pytest.approx(0.05, abs=0.005)
    path.write_text("submission,file,label\ns1,a.jpg,0")
    with pytest.raises(InputError, match="needs dates"):
        LabelledManifest.read(path, day(139))


def test_the_latest_are_held_out_and_kin_stay_together(real_data):
    receipts = sorted(real_data.glob("receipts/img/*"))[:2]
    with Image.open(receipts[0]) as first, Image.open(receipts[1]) as second:
        first.resize((first.width * 2 // 3, first.height * 2 // 3)).save(
            file := io.BytesIO(), "JPEG", quality=60
        )
        hashes = [picture_hash(np.asarray(each)) for each in (first, Image.open(file), second)]
    split_keys = [
        SplitKeys(f"m{number}", day(number), (f"file{number}",), ()) for number in range(100)
    ]
    split_keys[99] = split_keys[99]._replace(merchant="m0")
    split_keys[98] = split_keys[98]._replace(marks=("file1",))
    for number, picture in zip((2, 97, 96), hashes, strict=True):
        split_keys[number] = split_keys[number]._replace(pictures=(picture,))
    assert np.flatnonzero(held_out(split_keys, private=False)).tolist() == list(range(82, 97))


def test_under_privacy_a_merchant_s_side_depends_on_nobody_else():
    split_keys = [SplitKeys(f"m{number}", day(number), ("same file",), ()) for number in range(100)]
    together = held_out(split_keys, private=True)
    assert (
        together == [held_out([each], private=True)[0] for each in split_keys]
        and 5 < sum(together) < 30
    )


def test_rare_forgeries_reach_every_batch_and_half_of_it_is_forged():
    examples = [
        Example(
            (CachedDocument(f"{n:012x}", 0, "other", True, *np.zeros((3, 1)), day(0)),),
            n < 10,
            str(n),
        )
        for n in range(5000)
    ]
    batches = [FusionBatches(examples, Settings()).at(step) for step in range(5)]
    assert all(
        np.bincount([each.truth for each in draws]).tolist() == [24, 3, 21] for draws in batches
    )
    seen = {
        each.example.merchant for draws in batches for each in draws if each.truth == Truth.FORGED
    }
    assert len(seen) == 10


def test_labels_that_follow_the_file_format_get_a_warning(manifests, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("kanhe"), "propagate", True)
    rows = ["submission,file,label"]
    for number in range(24):
        Image.new("RGB", (40 + number, 40)).save(
            path := tmp_path / f"{number}.{'png' if number % 2 else 'jpg'}"
        )
        rows.append(f"s{number},{path},{number % 2}")
    (tmp_path / "m.csv").write_text("\n".join(rows))
    prepare([LabelledManifest.read(manifests[0])])
    assert "metadata" not in caplog.text
    prepare([LabelledManifest.read(tmp_path / "m.csv")])
    assert "file metadata alone separates the labels (ROC AUC 1.00)" in caplog.text


def test_labels_that_follow_nothing_get_none():
    generator = np.random.default_rng(0)
    draws = ([(n < 10, generator.random(12)) for n in range(60)] for _ in range(30))
    assert sum(leak_in(each) is not None for each in draws) <= 1
