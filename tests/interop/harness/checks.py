"""What most tests share: a choice of cases, and the check that both engines agree."""

from collections.abc import Iterable

import pytest

from harness.hudi import Hudi
from harness.parka import Parka
from harness.rows import Rows, assert_same


def matrix(argument: str, values: Iterable[str], *, default: str) -> pytest.MarkDecorator:
    """Runs a test for the values that `default` lists, and with `--all` for the others too."""
    marked = [
        pytest.param(v, marks=() if v in default.split() else pytest.mark.full) for v in values
    ]
    return pytest.mark.parametrize(argument, marked)


def table_types(default: str = "cow mor") -> pytest.MarkDecorator:
    return matrix("kind", ("cow", "mor"), default=default)


def assert_both_read(parka: Parka, hudi: Hudi, expected: Rows) -> None:
    __tracebackhide__ = True
    assert_same(parka.read(), expected, "Parka's snapshot")
    assert_same(hudi.snapshot(), expected, "Spark's snapshot")
