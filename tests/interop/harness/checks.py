"""What most tests share: a choice of cases, and the check that both engines agree."""

from collections.abc import Iterable

import pyarrow as pa
import pytest

from harness.hudi import Hudi, Options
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


def assert_java_updates(
    parka: Parka, hudi: Hudi, rows: pa.Table, options: Options | None = None
) -> None:
    """Java upserts a newer row for every key of the table, and so leaves just those rows."""
    __tracebackhide__ = True
    hudi.upsert(rows, options)
    assert_same(parka.read(), rows, "after Java's upsert")


def assert_parka_updates(parka: Parka, hudi: Hudi, rows: pa.Table, *flags: str) -> None:
    """Parka upserts a newer row for every key of the table, and so leaves just those rows."""
    __tracebackhide__ = True
    write = parka.upsert(rows, *flags)
    assert (write.inserted, write.updated) == (0, len(rows))
    assert_both_read(parka, hudi, rows)


def compact_any_logs(hudi: Hudi) -> None:
    if hudi.files.logs():
        hudi.compact()
