"""What labels mean for training."""

import pytest

from kanhe.features.examiner import Examiner
from kanhe.training.examples import gather_examples


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (("0,", "1,"), [(1, False), (1, True)]),
        ((",0", ",0"), [(1, False), (1, False)]),
        ((",1", ",1"), [(2, True)]),
        (("0,1", ",1"), [(1, False), (1, True)]),
        (("0,", ","), [(1, False)]),
    ],
)
def test_an_empty_label_is_never_genuine(manifests, tmp_path, labels, expected):
    files = sorted(manifests[0].parent.glob("files/00001-*"))
    rows = [f"s1,{file},{label}" for file, label in zip(files, labels, strict=False)]
    (tmp_path / "m.csv").write_text("\n".join(["submission,file,label,submission_label", *rows]))
    with Examiner() as examiner:
        examples = gather_examples(tmp_path / "m.csv", examiner)
    assert [(len(each.documents), each.forged) for each in examples.training] == expected
