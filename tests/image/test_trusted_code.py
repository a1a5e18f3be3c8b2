"""A security officer must be able to read everything that is in the enclave's image."""

import ast
import sys

from kanhe.attestation.quoting import trusted_sources

LIBRARIES = {"blake3", "cbor2", "cryptography", "msgspec", "numpy"}
STANDARD = {
    *(
        "collections",
        "contextlib",
        "ctypes",
        "datetime",
        "fcntl",
        "functools",
        "hashlib",
        "itertools",
    ),
    *(
        "logging",
        "math",
        "operator",
        "os",
        "pathlib",
        "secrets",
        "socket",
        "struct",
        "threading",
        "typing",
    ),
}


def test_it_is_at_most_1500_lines():
    assert sum(len(text.splitlines()) for text in trusted_sources().values()) <= 1500


def test_it_imports_only_what_is_listed():
    imported = set()
    for node in (node for text in trusted_sources().values() for node in ast.walk(ast.parse(text))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module)
    own = {name for name in imported if name.startswith("kanhe.")}
    assert {name.partition(".")[0] for name in imported - own} == LIBRARIES | STANDARD
    assert sys.stdlib_module_names >= STANDARD
    paths = {name.removeprefix("kanhe.").replace(".", "/") for name in own}
    assert all({f"{path}.py", f"{path}/__init__.py"} & trusted_sources().keys() for path in paths)
