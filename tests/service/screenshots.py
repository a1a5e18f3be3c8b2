"""Pictures of the console, with the demo's fictional documents.

python -m tests.service.screenshots DEMO_FOLDER OUT_FOLDER
"""

import dataclasses
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import kanhe
from kanhe.service.auth import accounts
from tests.conftest import QUIET_CHROMIUM
from tests.service.server import PASSWORD, Server


def main(demo, out):
    submissions = kanhe.read_manifest(demo / "data/test/manifest.csv")
    retyped = next(each for each in submissions if each.columns["forgery"] == "retyped")
    model = (
        ["--model", path, "--trust-synthetic"] if (path := demo / "model.kanhe").exists() else []
    )
    with (
        tempfile.TemporaryDirectory() as home,
        Server(home, *model, "--policy", demo / "policy.toml", "--sample", 0.3) as server,
    ):
        for number, each in enumerate(
            [retyped, *(e for e in submissions[:14] if e != retyped), retyped]
        ):
            declared = {f"declared_{k}": v for k, v in dataclasses.asdict(each.declared).items()}
            files = [(f"{upload.kind}.jpg", upload.path.read_bytes()) for upload in each.uploads]
            ids = {"merchant": f"shop-{4170 + 37 * number}", "submission": f"application-{number}"}
            token = server.submit(*files, **ids, **declared).json()["id"]
        accounts.add_user(server.store, "reviewer", "admin", PASSWORD)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM
            )
            page = browser.new_page(viewport={"width": 1360, "height": 800})
            page.goto(server.url)
            page.get_by_label("Name").fill("reviewer")
            page.get_by_label("Password").fill(PASSWORD)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            paths = {
                "queue": "",
                "case": f"/cases/{token}",
                "dashboard": "/dashboard",
                "models": "/models",
                "docs": "/../docs",
            }
            for language in ("en", "zh"):
                for name, path in paths.items():
                    page.goto(
                        f"{server.url}/console{path}?lang={language}", wait_until="networkidle"
                    )
                    page.screenshot(path=out / f"{name}-{language}.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
