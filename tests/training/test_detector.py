"""A platform that knows no forgery still gets a model that finds edits."""

import io

import pytest
from PIL import Image, ImageDraw

import kanhe
from kanhe._base.paths import home
from kanhe.documents.loading import load_pages
from kanhe.documents.loading.typeface import font
from kanhe.documents.reader import read_page
from kanhe.model.file import ModelFile
from kanhe.synth.submissions import SubmissionSpec, draw


@pytest.fixture(scope="module")
def genuine_only(manifests, tmp_path_factory):
    rows = [
        f"{each.id},{each.uploads[0].path},0,synthetic"
        for manifest in manifests
        for each in kanhe.read_manifest(manifest)
        if each.columns["forgery"] not in ("retyped", "seal")
    ]
    path = tmp_path_factory.mktemp("genuine") / "manifest.csv"
    path.write_text("\n".join(["submission,file,label,source", *rows]))
    return path


@pytest.fixture(scope="module")
def model(genuine_only):
    out = genuine_only.with_name("model.kanhe")
    return kanhe.train(genuine_only, out=out, rounds=170, detector_rounds=160).path


def test_with_every_label_0_it_points_at_a_retyped_name(model, tmp_path):
    written = (each for each in home().glob("cache/features-*/variants-*/*/*"))
    assert max(each.stat().st_size for each in written) < 1000, (
        "only figures may be kept of an edit"
    )
    data = draw(SubmissionSpec("unseen", "phone", None)).files["business_licence"]
    left, top, right, bottom = read_page(next(load_pages(data)))[0].documents[0].fields["name"].box
    picture = Image.open(io.BytesIO(data))
    picture.save(tmp_path / "genuine.jpg", quality=95)
    pen, middle = ImageDraw.Draw(picture), (left + right) // 2
    pen.rectangle((middle, top, right, bottom), picture.getpixel((right + 30, top)))
    pen.text(
        (middle, (top + bottom) / 2),
        "商贸有限公司",
        "black",
        font((right - middle) // 6, 600),
        "lm",
    )
    picture.save(tmp_path / "edited.jpg", quality=95)

    with kanhe.Assessor(
        model, policy=kanhe.Policy(trust_synthetic_model=True, allow_specimens=True)
    ) as assessor:
        genuine, edited = (
            assessor.assess(tmp_path / f"{each}.jpg") for each in ("genuine", "edited")
        )
    assert (genuine.decision, edited.decision) == (
        "accept",
        "review",
    ) and edited.risk > genuine.risk
    finding = edited.all_findings[0]
    assert (finding.code, finding.severity) == ("text_edited", "high")
    x, y = ((finding.box[i] + finding.box[i + 2]) / 2 for i in (0, 1))
    assert middle < x < right and top < y < bottom
    untrusted = kanhe.assess(
        tmp_path / "edited.jpg", model=model, policy=kanhe.Policy(allow_specimens=True)
    )
    assert (untrusted.decision, untrusted.all_findings[0].severity) == ("accept", "info")


def test_a_report_tells_a_better_model_from_a_worse_one(genuine_only, model, tmp_path):
    """The worse one has all its weights at 0, so it gives every submission the same risk."""
    sound, blank = ModelFile.load(model), tmp_path / "blank"
    zeros = {name: 0 * each for name, each in sound.tensors.items()}
    blank.write_bytes(ModelFile(sound.card, zeros).to_bytes())
    gains = [
        kanhe.report(genuine_only, model=shared, alone=own, out=tmp_path / "report.html")
        for shared, own in ((model, blank), (blank, model))
    ]
    assert [each.conclusion for each in gains] == ["helped", "hurt"]
    assert gains[0].comparisons[0].roc_auc == gains[1].comparisons[0].roc_auc[::-1]


def test_without_practice_there_is_nothing_to_learn(genuine_only, tmp_path):
    with pytest.raises(kanhe.KanheError, match="practice edits are off"):
        kanhe.train(genuine_only, out=tmp_path / "m", practice=False)
