import io

import numpy as np
import pytest
from PIL import Image

import kanhe
from kanhe.documents.loading import load_pages
from kanhe.documents.ocr.detection import detect
from kanhe.documents.reading.page_text import PageText
from kanhe.synth.policy import write_policy
from kanhe.synth.submissions import FORGERIES, SubmissionSpec, draw


def test_the_same_seed_gives_the_same_files(tmp_path):
    def contents(name, seed):
        kanhe.synthesise(tmp_path / name, parties=2, submissions=2, seed=seed)
        return {
            path.relative_to(tmp_path / name): path.read_bytes()
            for path in (tmp_path / name).rglob("*.*")
        }

    assert contents("a", 1) == contents("b", 1) != contents("b", 2)


def test_it_does_not_replace_a_folder_that_it_did_not_make(tmp_path):
    (tmp_path / "test").mkdir()
    with pytest.raises(kanhe.KanheError, match="is not kanhe's synthetic data"):
        kanhe.synthesise(tmp_path, submissions=2)


def test_it_keeps_a_policy_that_is_there(tmp_path, caplog):
    (tmp_path / "policy.toml").write_text("review_threshold = 0.3")
    assert kanhe.Policy.load(write_policy(tmp_path)) == kanhe.Policy(review_threshold=0.3)
    assert "allow_specimens = true" in caplog.text


def test_genuine_specimens_are_accepted_only_under_the_demo_s_policy(small_demo):
    listed = kanhe.read_manifest(small_demo / "data/test/manifest.csv")
    genuine = [each for each in listed if not each.label]
    with kanhe.Assessor("none", policy=small_demo / "policy.toml") as assessor:
        results = list(assessor.assess_all(genuine))
    assert [(each.decision, each.all_findings) for each in results] == [("accept", [])] * 10
    with kanhe.Assessor("none") as assessor:
        assert {each.decision for each in assessor.assess_all(genuine)} == {"review"}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_forged_and_genuine_are_captured_and_saved_alike(forgery):
    honest, forged = (draw(SubmissionSpec("seed", "phone", each)) for each in (None, forgery))
    for kind, data in forged.files.items():
        one, other = (Image.open(io.BytesIO(each)) for each in (data, honest.files[kind]))
        assert (one.size, one.quantization, one.info) == (
            other.size,
            other.quantization,
            other.info,
        )
        assert np.array_equal(one, other) == (kind != forged.forged)


def test_every_document_bears_the_specimen_mark(manifests):
    kinds = {
        path.stem.partition("-")[2]: path
        for each in manifests
        for path in each.parent.glob("files/*")
    }
    assert len(kinds) == 3
    for path in kinds.values():
        (page,) = load_pages(path.read_bytes())
        assert "SPECIMEN" in "".join(
            line.text for line in PageText(page.pixels, detect(page.pixels)).lines
        )


def test_test_merchants_are_new_and_parties_differ(small_demo, manifests):
    parties = [kanhe.read_manifest(each) for each in manifests]
    test = kanhe.read_manifest(small_demo / "data/test/manifest.csv")
    known = {each.declared.code for party in parties for each in party}
    assert known.isdisjoint(each.declared.code for each in test)
    assert len(set(map(len, parties))) == 3
    assert len({frozenset(each.columns["forgery"] for each in party) for party in parties}) == 3
