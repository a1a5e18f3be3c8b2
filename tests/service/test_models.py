"""Which model is live, through the command line."""

import json
import shutil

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
