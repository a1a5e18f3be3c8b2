import pytest

from tests import forms
from tests.service.server import Server


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uploads")
    drawn = {
        "licence": forms.licence(),
        "forged": forms.licence(统一社会信用代码=forms.CODE[:-2] + "33"),
        "card": forms.card_front(),
    }
    for name, form in drawn.items():
        form.image.save(folder / f"{name}.jpg", quality=90)
    return {name: folder / f"{name}.jpg" for name in drawn}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request):
    """Gives the URL of a new database."""
    return request.getfixturevalue("postgres") if request.param == "postgresql" else lambda: None


@pytest.fixture(scope="module")
def server(database, tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("home"), "--sample", 0, "--max-body", 2, database=database()
    ) as running:
        yield running
