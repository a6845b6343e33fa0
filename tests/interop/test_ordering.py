"""Ordering columns of each type. A delete's value in the wrong encoding stops Java's readers."""

from datetime import date
from decimal import Decimal

import pyarrow as pa
from harness.checks import assert_both_read, matrix, table_types
from harness.hudi import new_table
from harness.rows import assert_same
from harness.trips import batch, trips

# Low, middle and high. To Java, a delete at int 0 is unconditional; to Parka it is only low.
RANKS = {
    "int": pa.array([0, 9, 10], pa.int32()),
    "long": pa.array([0, 2**53, 2**53 + 1], pa.int64()),
    "double": pa.array([-2.5, -0.5, 0.25]),
    "string": pa.array(["Z", "a", "é"]),
    "decimal": pa.array(map(Decimal, ["-1.50", "9.99", "10.00"]), pa.decimal128(10, 2)),
    "date": pa.array([date(1969, 12, 31), date(2024, 2, 29), date(2024, 3, 1)]),
    "timestamp": pa.array(
        [-1, 1_700_000_000_000_000, 1_700_000_000_000_001], pa.timestamp("us", "UTC")
    ),
}
LOW, MIDDLE, HIGH = range(3)
# Java's default merger cannot rewrite a file that is ordered by a decimal or a date, even its own.
SPARK_MERGER = {
    "hoodie.write.record.merge.custom.implementation.classes": "org.apache.hudi."
    "DefaultSparkRecordMerger"
}


@table_types(default="mor")
@matrix("rank", RANKS, default="int decimal date timestamp")
def test_parka_orders_writes(parka, hudi, kind, rank):
    def rows(level: int, write: int, *ids: int) -> pa.Table:
        return trips(write, *ids, rank=RANKS[rank][level])

    parka.create(kind, rows(MIDDLE, 1, *range(1, 17, 2)), order_by="rank")
    parka.upsert(batch(rows(LOW, 2, 1), rows(MIDDLE, 2, 3), rows(HIGH, 2, 5)))
    parka.delete(batch(rows(LOW, 3, 7), rows(MIDDLE, 3, 9), rows(HIGH, 3, 11)))
    parka.delete(pa.table({"id": [13]}))
    kept = batch(rows(MIDDLE, 1, 1, 7), rows(MIDDLE, 2, 3), rows(HIGH, 2, 5))
    assert_both_read(parka, hudi, batch(kept, rows(MIDDLE, 1, 15)))

    # Java now compares its own values with those of Parka's rows and of its deletes.
    merger = SPARK_MERGER if kind == "cow" and rank in ("decimal", "date") else {}
    hudi.upsert(batch(rows(LOW, 4, 1), rows(MIDDLE, 4, 5), rows(HIGH, 4, 9, 15)), merger)
    expected = batch(kept, rows(HIGH, 4, 9, 15))
    assert_same(parka.read(), expected, "after Java's upsert")
    if kind == "mor":
        hudi.compact()
    assert_both_read(parka, hudi, expected)


# Java cannot write a delete that is ordered by a date.
@matrix("rank", [rank for rank in RANKS if rank != "date"], default="decimal")
def test_parka_reads_javas_ordered_deletes(parka, hudi, rank):
    def rows(level: int, *ids: int, deleted: bool) -> pa.Table:
        return trips(level, *ids, rank=RANKS[rank][level], _hoodie_is_deleted=deleted)

    hudi.insert(rows(MIDDLE, 1, 3, 5, 7, deleted=False), new_table("mor", order_by="rank"))
    hudi.upsert(batch(*(rows(level, 2 * level + 1, deleted=True) for level in (LOW, MIDDLE, HIGH))))
    assert_same(parka.read(), hudi.snapshot())
