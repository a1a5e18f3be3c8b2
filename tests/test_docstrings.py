"""Each public function's docstring fits its signature."""

import ast
import inspect
import re
import textwrap

import pytest

import kanhe
import kanhe.federation

PUBLIC = {
    name: getattr(package, name)
    for package in (kanhe, kanhe.federation)
    for name in package.__all__
}
FUNCTIONS = [name for name, each in PUBLIC.items() if inspect.isfunction(each)]


def section(function, title):
    found = re.search(rf"^{title}:\n((?: .*\n?|\n)+)", inspect.getdoc(function), re.M)
    return textwrap.dedent(found[1])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_argument_is_described(name):
    described = re.findall(r"^\**(\w+):", section(PUBLIC[name], "Args"), re.M)
    assert sorted(described) == sorted(inspect.signature(PUBLIC[name]).parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_s_calls_fit_the_signature(name):
    calls = [
        node
        for node in ast.walk(ast.parse(section(PUBLIC[name], "Example")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == name
    ]
    assert calls
    for call in calls:
        inspect.signature(PUBLIC[name]).bind(*call.args, **{k.arg: k for k in call.keywords})
