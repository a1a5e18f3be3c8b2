"""From an upload to the next model, in a real browser."""

import zipfile

import kanhe
from kanhe.model.file import ModelFile
from kanhe.service.auth import accounts
from tests import commands, forms
from tests.service.server import PASSWORD, Server

MARKUP = "<img src=x onerror=alert(1)><b>"


def test_the_loop(chromium, files, manifests, model, tmp_path):
    page, problems, requests = chromium.new_page(viewport={"width": 1400, "height": 850}), [], []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    (
        printed := forms.licence(
            统一社会信用代码=forms.CODE[:-2] + "33", 住所="示例市<b>虚构路</b>"
        )
    ).image.save(tmp_path / "a.png")

    (policy := tmp_path / "policy.toml").write_text("allow_specimens = true")
    with Server(tmp_path / "home", "--model", model, "--policy", policy, "--sample", 1) as server:
        upload = (f"{MARKUP}.png", (tmp_path / "a.png").read_bytes())
        forged = server.submit(files["card"], upload, merchant=MARKUP, declared_name=MARKUP).json()
        for each in [each for each in kanhe.read_manifest(manifests[0]) if not each.label][:2]:
            server.submit(each.uploads[0].path, merchant=each.merchant)
        accounts.add_user(server.store, "ann", "admin", PASSWORD)

        page.goto(server.url)
        page.get_by_label("Name").fill("ann")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url("**/console")
        assert page.locator("a.row").first.inner_text() == MARKUP

        page.keyboard.press("n")
        page.wait_for_url(f"**/cases/{forged['id']}")
        assert MARKUP in page.locator("#claims .differs").inner_text()
        assert "<b>" in page.locator(".fields").last.inner_text()
        assert not page.locator("main img, td b, h1 b").count()
        box, picture = (
            page.locator(f".shown {each}")
            for each in ("[data-code=credit_code_invalid] rect", "image")
        )
        drawn, frame = box.bounding_box(), picture.bounding_box()
        scale, (left, top, right, bottom) = (
            frame["width"] / printed.image.width,
            printed.parts["统一社会信用代码"],
        )
        assert left < (drawn["x"] + drawn["width"] / 2 - frame["x"]) / scale < right
        assert top < (drawn["y"] + drawn["height"] / 2 - frame["y"]) / scale < bottom
        page.keyboard.press("j")
        assert box.bounding_box()["width"] > 1.2 * drawn["width"]

        page.keyboard.press("f")  # It needs a reason first.
        for keys in ("3xf", "g", "g"):
            with page.expect_navigation():
                page.keyboard.type(keys)
        assert "0 waiting" in page.locator("h1").inner_text()
        review = server.api.get(f"/v1/assessments/{forged['id']}").json()["review"]
        assert (review["verdict"], review["reasons"]) == ("forged", ["number_invalid"])
        page.get_by_role("link", name="Dashboard").click()
        assert page.locator("#agreement").inner_text() == "100%"

        page.get_by_role("link", name="Models").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export verdicts").click()
        zipfile.ZipFile(download.value.path()).extractall(tmp_path / "export")
        exported = kanhe.read_manifest(manifest := tmp_path / "export/manifest.csv")
        assert [[u.label for u in each.uploads] for each in exported] == [
            [None, True],
            [False],
            [False],
        ]
        new = kanhe.train(manifest, out=tmp_path / "new.kanhe", rounds=4, start=model).path
        old, digest = (ModelFile.load(each).digest for each in (model, new))

        def live_model():
            return server.submit(files["licence"]).json()["model"]["digest"]

        page.get_by_label("Model").set_input_files(new)
        page.get_by_role("button", name="Run in shadow").click()
        page.locator("#comparison").wait_for()
        assert live_model() == old
        page.reload()
        assert "On 1 cases" in page.locator("#comparison").inner_text()
        with page.expect_navigation():
            page.get_by_role("button", name="Promote").click()
        assert live_model() == digest
        commands.kanhe("admin", "model", "rollback", env=server.environment)
        assert live_model() == old

        page.locator("#language").click()
        page.get_by_role("link", name="审计").click()
        assert "作出结论" in page.locator("main").inner_text()
        page.goto(f"{server.url}/docs")
        assert "declared_name" in page.locator("main").inner_text()
    assert not problems and all(each.startswith(server.url) for each in requests)
