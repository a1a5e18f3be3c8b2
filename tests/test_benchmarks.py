"""The benchmarks are too slow to run here, but they must keep up with the source."""

import importlib
import pkgutil

import pytest

import benchmarks

MODULES = [each.name for each in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")]


@pytest.mark.parametrize("name", MODULES)
def test_a_benchmark_imports(name):
    assert importlib.import_module(name).__doc__
