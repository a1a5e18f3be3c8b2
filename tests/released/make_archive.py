"""Stores what a user of the installed kanhe would have stored, for `test_released.py`.

Run it once at each release, and never again for that version:

    python -m tests.released.make_archive

Every document is a drawn specimen, and every key and password guards only those.
"""

import importlib.metadata
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests import forms
from tests.commands import json_lines, kanhe
from tests.federation.support import MASKED, make_federation, make_plan
from tests.service import postgres
from tests.service.server import Server

POLICY = """review_threshold = 0.3
required = ["business_licence", ["id_card_front", "passport"]]

[effects]
credit_code_invalid = "reject"
"""


def main():
    archive = Path(__file__).with_name(f"{importlib.metadata.version('kanhe')}.tar.xz")
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as scratch:
        folder, scratch = Path(kept), Path(scratch)
        (folder / "policy.toml").write_text(POLICY)
        files = draw_files(folder)
        expected = {
            "jobs": make_jobs(folder, scratch),
            "assessment": make_model(folder, scratch),
            "sqlite": make_store(folder, "sqlite", None, files),
        }
        with postgres.running() as new_database:
            expected["postgresql"] = make_store(folder, "postgresql", url := new_database(), files)
            dump = ["pg_dump", "--no-owner", "--inserts", "-f", folder / "postgresql/dump.sql", url]
            subprocess.run([postgres.programs() / dump[0], *dump[1:]], check=True)
        (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1))
        with tarfile.open(archive, "x:xz") as tar:
            for path in sorted(folder.iterdir()):
                tar.add(path, path.name)


def draw_files(folder):
    drawn = {
        "licence": forms.licence(),
        "forged": forms.licence(统一社会信用代码=forms.CODE[:-2] + "33"),
        "card": forms.card_front(),
    }
    for name, form in drawn.items():
        form.image.save(folder / f"{name}.jpg", quality=70)
    return {name: folder / f"{name}.jpg" for name in drawn}


def make_jobs(folder, scratch):
    """Gives each job's hash, by its file."""
    for name in ("host", "alpha", "beta", "gamma"):
        kanhe("identity", name, "--key", f"{name}.key", cwd=folder)
    kanhe(
        *("job", "create", "alpha.pub", "beta.pub", "gamma.pub", "--coordinator", "host.pub"),
        *("--address", "host.example:7443", "--out", "sev-snp.toml"),
        *("--protection", "sev-snp", "--measurement", "ab" * 48, "--min-tcb", "4,0,24,219"),
        cwd=folder,
    )
    with make_federation(scratch / "masked", plan=make_plan(8), **MASKED) as run:
        run.start_all()
        run.wait()
    for old, new in (
        ("job.toml", "masked.job.toml"),
        ("party-1/model", "masked"),
        ("party-1/model.receipts.json", "masked.receipts.json"),
    ):
        (folder / new).write_bytes((run.directory / old).read_bytes())
    return {
        path.name: kanhe("job", "show", path, "--hash").stdout.strip()
        for path in (folder / "sev-snp.toml", folder / "masked.job.toml")
    }


def make_model(folder, scratch):
    """Gives its assessment of two of the files."""
    kanhe("synth", scratch / "data", "--submissions", 40)
    manifests = sorted(scratch.glob("data/party-*/manifest.csv"))
    options = ("--rounds", 120, "--detector-rounds", 20)
    kanhe("simulate", *manifests, "--out", folder / "model.kanhe", *options)
    assess = ("assess", "licence.jpg", "card.jpg", "--model", "model.kanhe", "--json")
    return json_lines(kanhe(*assess, "--as-of", forms.TODAY, cwd=folder))[0]


def make_store(folder, name, database, files):
    """Gives what the API and the trail said about it."""
    options = ("--model", folder / "model.kanhe", "--policy", folder / "policy.toml", "--sample", 1)
    with Server(folder / name, *options, database=database) as server:
        licence, forged, card = files.values()
        first = {"merchant": "M17", "headers": {"Idempotency-Key": "first"}}
        answers = [
            server.submit(licence, card, submitted_at=str(forms.TODAY), **first),
            server.submit(forged, card, merchant="商户二", declared_person="王芳"),
        ]
        kanhe("admin", "rotate", env=server.environment)
        answers += [
            server.submit(licence, merchant="m99", submission="reused"),
            server.submit(("note.txt", b"not a picture")),
        ]
        console, tokens = server.console("ann", "admin"), [each.json()["id"] for each in answers]
        console.send_form(f"/console/cases/{tokens[0]}/verdict", outcome="genuine")
        verdict = {"outcome": "forged", "reason": "number_invalid", "file": "0", "note": "校验不符"}
        console.send_form(f"/console/cases/{tokens[1]}/verdict", **verdict)
        expected = {
            "authorization": server.api.headers["authorization"],
            "answers": [server.api.get(f"/v1/assessments/{each}").json() for each in tokens],
            "webhook_secret": kanhe("admin", "webhook-secret", env=server.environment).stdout,
            "trail": json_lines(kanhe("admin", "trail", env=server.environment)),
        }
    server.log.unlink()
    return expected


if __name__ == "__main__":
    main()
