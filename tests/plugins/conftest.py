"""Plug-ins are only ever loaded in child processes, so that none reaches another test."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from tests import forms
from tests.commands import kanhe
from tests.conftest import ROOT

EXAMPLE = ROOT / "examples/tobacco.py"


def tobacco_licence(number="449999100123", name=forms.NAME, until="2099年03月09日"):
    rows = {"许可证号": number, "企业名称": name, "经营场所": "示例市虚构路1号", "有效期至": until}
    return forms.sheet_of((1000, 560), "烟草专卖零售许可证", rows, 170)


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    drawn = {
        "licence": forms.licence(),
        "good": tobacco_licence(),
        "bad": tobacco_licence("4499991001", "示例市永顺烟酒有限公司", "2020年03月09日"),
    }
    for name, form in drawn.items():
        form.image.save(folder / f"{name}.png")
    return {name: folder / f"{name}.png" for name in drawn}


class Project:
    """A user's folder, which has the example, and a folder of installed packages."""

    def __init__(self, root):
        self.folder, self.site = root / "project", root / "site"
        for each in (self.folder, self.site):
            each.mkdir()
        shutil.copy(EXAMPLE, self.folder)
        self.variables = {"PYTHONPATH": str(self.site), "PYTHONDONTWRITEBYTECODE": "1"}
        self.options = {"cwd": self.folder, "env": os.environ | self.variables}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def install(self, entry="tobacco:PLUGIN", *, editable=False):
        """An editable install leaves the code where it is, and adds a finder as setuptools does."""
        (info := self.site / "mine-1.0.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[kanhe.plugins]\nmine = {entry}\n")
        if not editable:
            shutil.copytree(self.folder, self.site, dirs_exist_ok=True)
            return
        (self.site / "sitecustomize.py").write_text(
            "import sys\n"
            "from importlib.machinery import PathFinder\n"
            "class Finder:\n"
            "    def find_spec(name, path=None, target=None):\n"
            f"        return None if path else PathFinder.find_spec(name, [{str(self.folder)!r}])\n"
            "sys.meta_path.append(Finder)\n"
        )

    def kanhe(self, *arguments, status=0):
        """From another folder, as `python -m` would let it import from the project."""
        return kanhe(*arguments, status=status, **self.options | {"cwd": self.folder.parent})

    def run(self, script, *arguments):
        self.write("script.py", script)
        command = [sys.executable, "script.py", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, **self.options)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
