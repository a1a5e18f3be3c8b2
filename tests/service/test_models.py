"""Which model is live, through the command line."""

import json
import shutil

from kanhe.model.base import base_model
from kanhe.model.file import ModelFile
from tests import commands
from tests.service.server import Server


def test_only_a_promotion_or_a_new_path_changes_the_live_model(small_demo, tmp_path, files):
    paths = [small_demo / f"{name}.kanhe" for name in ("model", "party-1-alone", "party-2-alone")]
    first, second, third = (ModelFile.load(each).digest for each in paths)
    server = Server(tmp_path, "--model", named := shutil.copy(paths[0], tmp_path / "model.kanhe"))

    def admin(*words):
        return commands.kanhe("admin", "model", *words, env=server.environment).stdout

    def live():
        return server.submit(files["card"]).json()["model"]["digest"]

    with server:
        shutil.copy(paths[1], named)  # As `kanhe party` does.
        admin("shadow", named)
    with server:
        assert live() == first and "is not the live one" in server.log.read_text()
        shown = json.loads(admin("show"))
        assert (shown["shadow"], shown["comparison"]["cases"]) == (second, 1)
        admin("promote")
        assert live() == second
        admin("rollback")
        assert live() == first
    server.options = ("--model", paths[2])
    with server:
        assert live() == third


def test_the_base_model_is_live_until_it_is_turned_off(tmp_path, files):
    server, digest = Server(tmp_path, "--workers", 1, checks_alone=False), base_model().digest

    def admin(*words):
        return commands.kanhe("admin", "model", *words, env=server.environment).stdout

    def scored_by(kind):
        assert f'kanhe_live_model{{kind="{kind}"}} 1.0' in server.api.get("/metrics").text
        model = server.submit(files["card"]).json()["model"]
        return model and (model["digest"], model["base"])

    with server:
        assert scored_by("base") == (digest, True)
        page = server.console("ann", "admin").get("/console/models").text
        assert "The base model" in page and digest in page
    server.options += ("--model", "none")
    with server:
        admin("shadow", "base")
        assert scored_by("none") is None and "turned off" in server.log.read_text()
        shown = json.loads(admin("show"))
        assert (shown["live"], shown["live_digest"], shown["shadow"]) == ("none", None, "base")
        assert shown["comparison"]["cases"] == 1
        admin("rollback")
        assert scored_by("base") == (digest, True)


def test_without_torch_the_service_runs_the_checks_and_says_so(tmp_path, files, without_torch):
    server = Server(tmp_path, "--workers", 1, checks_alone=False)
    server.environment |= without_torch
    with server:
        answer = server.submit(files["card"]).json()
        assert answer["model"] is None and ".[model]" in answer["unchecked"][-1]["reason"]
        assert "cannot run" in server.console("ann", "admin").get("/console/models").text
        assert 'kanhe_live_model{kind="none"} 1.0' in server.api.get("/metrics").text
    assert server.log.read_text().count("pip install '.[model]'") == 1
