"""Assessing from Python: decisions, policies, limits and exports."""

import csv
import datetime
import os
import stat
import struct
import zlib

import openpyxl
import pytest
from PIL import Image

import kanhe
from kanhe._base.errors import InputError
from kanhe._base.paths import home
from kanhe.documents import limits
from tests import forms
from tests.forms import CODE, TODAY

WRONG_CODE = CODE[:-2] + "33"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    drawn = {
        "licence": forms.licence(),
        "forged": forms.licence(统一社会信用代码=WRONG_CODE),
        "expiring": forms.licence(营业期限="2018年05月21日至2025年06月01日"),
        "card": forms.card_front(),
        "borrowed": forms.card_front(姓名="王芳"),
        "letter": forms.sheet_of(
            (900, 500), "合作协议", {"一、": "双方本着平等互利的原则达成协议"}, 60
        ),
    }
    for name, form in drawn.items():
        form.image.save(folder / f"{name}.png")
    blurred = drawn["borrowed"].image
    blurred.paste(blurred.crop((140, 30, 300, 90)).resize((5, 2)).resize((160, 60)), (140, 30))
    blurred.save(folder / "nameless.png")
    return {name: folder / f"{name}.png" for name in [*drawn, "nameless", "absent"]}


@pytest.fixture(scope="module")
def assessor():
    with kanhe.Assessor("none") as assessor:
        yield assessor


def codes(assessment):
    return [finding.code for finding in assessment.all_findings]


@pytest.mark.parametrize(
    ("names", "decision", "findings"),
    [
        ("licence card", "accept", []),
        ("licence card letter", "accept", []),
        ("licence borrowed", "review", ["holder_mismatch"]),
        ("licence nameless", "resubmit", ["check_blocked"]),
        ("forged absent", "review", ["credit_code_invalid"]),
        ("licence absent", "resubmit", []),
        ("letter", "resubmit", ["no_known_document"]),
    ],
)
def test_decisions(assessor, files, names, decision, findings):
    result = assessor.assess([files[name] for name in names.split()], as_of=TODAY)
    assert (result.decision, codes(result), result.risk) == (decision, findings, None)
    assert bool(result.error) == ("absent" in names)
    assert "model" in [each.check for each in result.unchecked]


def test_a_document_is_valid_through_its_last_day(assessor, files):
    days = (TODAY, TODAY + datetime.timedelta(1))
    assert [assessor.assess(files["expiring"], as_of=day).decision for day in days] == [
        "accept",
        "resubmit",
    ]


def test_a_policy_file(files, tmp_path):
    (policy := tmp_path / "policy.toml").write_text(
        'required = ["business_licence", ["id_card_front", "passport"]]\n'
        '[effects]\ncredit_code_invalid = "reject"\n',
        "utf-8-sig",
    )
    with kanhe.Assessor("none", policy=policy, language="zh") as assessor:
        alone, forged = assessor.assess(files["licence"]), assessor.assess(files["forged"])
        assert assessor.assess([files["licence"], files["card"]]).decision == "accept"
    assert (alone.decision, forged.decision) == ("resubmit", "reject")
    assert alone.findings[0].message == "缺少必需的证件：身份证人像面或护照。"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('required = ["licence"]', "'licence' is not a kind"),
        ('[effects]\nexpierd = "none"', "no finding called 'expierd'"),
        ("review_treshold = 0.2", "unknown field `review_treshold`"),
        ("review_threshold = 50", "<= 1.0"),
        ("format = 2", "from a newer kanhe"),
    ],
)
def test_a_mistake_in_a_policy_is_named(tmp_path, text, message):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        kanhe.Policy.load(tmp_path / "policy.toml")


def test_a_synthetic_model_decides_only_on_request(files, model):
    def assess(**policy):
        return kanhe.assess(
            files["licence"], model=model, policy=kanhe.Policy(review_threshold=0, **policy)
        )

    assert assess().decision == "accept" and 0 < assess().risk < 1
    assert assess(trust_synthetic_model=True).decision == "review"
    assert assess(trust_synthetic_model=True, reject_threshold=0).decision == "reject"


def test_a_108_megapixel_photo_passes_and_boxes_are_in_its_pixels(assessor, tmp_path):
    form = forms.licence(统一社会信用代码=WRONG_CODE)
    form.image.resize((9300, 11_625), Image.NEAREST).save(tmp_path / "large.jpg")
    finding = assessor.assess(tmp_path / "large.jpg").all_findings[0]
    assert finding.box == pytest.approx(
        [9.3 * edge for edge in form.parts["统一社会信用代码"]], abs=160
    )


def png_claiming(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(10**6)))
    )


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux's limit on data")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    import resource

    from tests import commands

    dot, extra = Image.new("1", (8, 8)), limits.MAX_PAGES
    contents = {
        "wide.png": png_claiming(15_000, 15_000),
        "vast.png": png_claiming(60_000, 60_000),
        **{
            f"long.{f}": forms.as_bytes(dot, f, save_all=True, append_images=[dot] * extra)
            for f in ("pdf", "tiff")
        },
        "heavy.jpg": b"",
    }
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    os.truncate(tmp_path / "heavy.jpg", 8 << 30)
    rows = [f"{name},{name}" for name in contents] + [
        f"many,{n}.jpg" for n in range(limits.MAX_FILES + 1)
    ]
    (tmp_path / "m.csv").write_text("\n".join(["submission,file", *rows]))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10,) * 2)

    arguments = (
        "assess",
        "--manifest",
        tmp_path / "m.csv",
        "--model",
        "none",
        "--json",
        "--workers",
        2,
    )
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = commands.kanhe(*arguments, status=1, preexec_fn=cap, env=single)
    endings = ["210 megapixels"] * 2 + ["the limit is 30"] * 2 + ["100 MiB", "the limit is 50"]
    for result, ending in zip(commands.json_lines(done), endings, strict=True):
        assert result["error"].endswith(ending)


def test_the_cache_is_private_and_a_damaged_entry_is_made_again(files, tmp_path, monkeypatch):
    monkeypatch.setenv("KANHE_HOME", str(tmp_path / "home"))
    with kanhe.Assessor("none") as assessor:
        first = assessor.assess(files["card"])
        (entry,) = [path for path in home().rglob("*") if path.is_file()]
        assert all(
            stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [home(), *home().rglob("*")]
        )
        made = entry.stat().st_ino
        assert (assessor.assess(files["card"]), entry.stat().st_ino) == (first, made)
        stored = entry.read_bytes()
        assert b"449999" not in stored
        entry.write_bytes(stored[:99] + bytes([stored[99] ^ 1]) + stored[100:])
        assert assessor.assess(files["card"]) == first


def test_exports_keep_text_as_text(assessor, files, tmp_path):
    formula = '=HYPERLINK("http://example.invalid")\x07'
    results = [assessor.assess(files["card"], submission=formula), assessor.assess(files["absent"])]
    for ending in ("csv", "xlsx", "jsonl"):
        kanhe.export(results, tmp_path / f"out.{ending}")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        good, bad = csv.DictReader(file)
    assert (
        good["submission"].startswith("'=HYPERLINK") and good["id_number"] == f"'{forms.ID_NUMBER}"
    )
    assert "does not exist" in bad["error"]
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.data_type, cell.value.strip()) == ("s", formula[:-1])
    assert (tmp_path / "out.jsonl").read_text().splitlines() == [each.to_json() for each in results]


def test_an_interrupted_export_leaves_the_old_file(assessor, files, tmp_path):
    def results():
        yield assessor.assess(files["card"])
        raise KeyboardInterrupt

    (out := tmp_path / "out.jsonl").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        kanhe.export(results(), out)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(out, "earlier")]
