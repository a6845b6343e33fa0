"""Files that Java would read correctly, and then corrupt when it copies their rows."""

import pyarrow as pa
import pyarrow.parquet as pq
from harness.checks import assert_both_read, table_types
from harness.hudi import Hudi
from harness.parka import NO_TOP_UP, Parka
from harness.rows import assert_same
from harness.samples import DECIMALS, LISTS, NULL_ELEMENTS, sampled
from harness.trips import batch

COPIED = range(2, 16)


def leaf_columns(parka: Parka) -> list[pq.ColumnSchema]:
    return [column for file in parka.files.base_files() for column in pq.ParquetFile(file).schema]


def check_rewrite(parka: Parka, hudi: Hudi, kind: str, columns: dict[str, pa.Array]) -> None:
    hudi.upsert(sampled(columns, 20, 0, 1))
    if kind == "mor":
        hudi.compact()
    expected = batch(sampled(columns, 20, 0, 1), sampled(columns, 10, *COPIED))
    assert_both_read(parka, hudi, expected)
    assert_same(parka.read("--read-optimized"), expected, "rewritten files")


@table_types(default="cow")
def test_lists_survive(parka, hudi, kind):
    """Java turns a list into null unless its element is named `element`."""
    parka.create(kind, sampled(LISTS, 10, 0, 1, *COPIED))
    paths = {column.path for column in leaf_columns(parka)}
    assert {"counts.list.element", "grid.list.element.list.element"} <= paths
    check_rewrite(parka, hudi, kind, LISTS)


@table_types(default="cow")
def test_decimals_survive(parka, hudi, kind):
    """Java multiplies a decimal by ten to the scale if it is stored as an integer."""
    parka.create(kind, sampled(DECIMALS, 10, 0, 1, *COPIED))
    stored = {column.physical_type for column in leaf_columns(parka) if column.name in DECIMALS}
    assert stored == {"FIXED_LEN_BYTE_ARRAY"}
    check_rewrite(parka, hudi, kind, DECIMALS)


@table_types(default="mor")
def test_null_list_elements_survive(parka, hudi, kind):
    """Only compaction and clustering: Java's upsert cannot write these, even in its own tables."""
    parka.create(kind, sampled(NULL_ELEMENTS, 10, *range(12)))
    changed = sampled(NULL_ELEMENTS, 20, *range(6), 12, 13)
    parka.upsert(changed, *NO_TOP_UP)
    expected = batch(changed, sampled(NULL_ELEMENTS, 10, *range(6, 12)))
    assert_both_read(parka, hudi, expected)
    if kind == "mor":
        hudi.compact()
        assert_both_read(parka, hudi, expected)
    hudi.cluster()
    assert_both_read(parka, hudi, expected)
