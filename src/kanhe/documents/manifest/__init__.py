"""Manifests: a table with a row for each file, read the same however it was saved."""

from kanhe.documents.manifest.rows import read_manifest

__all__ = ["read_manifest"]
