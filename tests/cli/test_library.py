"""The table of docs/library.md, against the functions themselves."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import pumpire_studio

PAGE = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
CALLS = [call for cell in re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE) for call in re.findall(r"`(.*?)`", cell)]


@pytest.mark.parametrize("text", CALLS, ids=lambda text: text.partition("(")[0])
def test_the_documented_names_defaults_and_order_are_the_true_ones(text):
    stated = ast.parse(f"def {text}: ...").body[0]
    signature = inspect.signature(getattr(pumpire_studio, stated.name))
    in_order, by_name = ([each.arg for each in kind] for kind in (stated.args.args, stated.args.kwonlyargs))
    bound = signature.bind(*in_order, **{name: name for name in by_name}).arguments
    assert bound == signature.bind(**{name: name for name in in_order + by_name}).arguments
    for name, default in re.findall(r"(\w+)=([^,)]+)", text):
        assert signature.parameters[name].default == ast.literal_eval(default)


def test_every_name_of_the_library_is_documented():
    assert [name for name in pumpire_studio.__all__ if not re.search(rf"`{name}[`(]", PAGE)] == []
