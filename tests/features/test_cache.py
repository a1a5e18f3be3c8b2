"""Readings are cached apart from features."""

import kanhe
from kanhe._base.paths import home


def test_new_features_do_not_read_a_file_again(manifests, model, tmp_path, monkeypatch):
    file = manifests[0].parent / "files/00001-business_licence.jpg"
    monkeypatch.setenv("KANHE_HOME", str(tmp_path / "home"))
    first = kanhe.assess(file, model=model)
    monkeypatch.setattr("kanhe.features.pipeline.cache.FEATURE_VERSION", 99)
    (tmp_path / "sitecustomize.py").write_text(
        "import kanhe.documents.ocr.runtime as runtime\nruntime.Network.__init__ = None"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert kanhe.assess(file, model=model) == first and list(home().glob("cache/features-99*"))
    assert "crashed" in kanhe.assess(file.with_name("00002-business_licence.jpg"), model=None).error
