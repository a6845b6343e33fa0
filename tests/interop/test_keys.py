"""Both engines must spell keys and partition paths alike, or an upsert makes a duplicate."""

from datetime import date
from decimal import Decimal

import pyarrow as pa
from harness.checks import assert_both_read, matrix, table_types
from harness.hudi import HIVE_STYLE, KEY, PARTITION_BY, Hudi, key_generator, new_table
from harness.parka import Parka
from harness.rows import assert_same
from harness.samples import EVERY_TYPE, sampled
from harness.trips import batch, trips, with_columns

MICROS = [1_705_311_000_000_000, 1_705_311_000_123_456, -1, 0]
KEYS = {
    "string": pa.array(["a,b:c", " padded ", "雪🧥", "null"]),
    "int": pa.array([0, -1, 2**31 - 1, 10], pa.int32()),
    "long": pa.array([0, -(2**63), 2**53 + 1, 10]),
    "boolean": pa.array([True, False, True, False]),
    "float": pa.array([1.0, 0.1, 1e7, 1e-4], pa.float32()),
    "double": pa.array([-1.0, 0.001, 12345678.9, 1e-4]),
    "decimal": pa.array(map(Decimal, ["1.5", "0", "1e-7", "-100"]), pa.decimal128(12, 8)),
    "date": pa.array([date(2024, 1, 15), date(1969, 12, 31), date(9999, 1, 1), date(1970, 1, 1)]),
    "timestamp": pa.array(MICROS, pa.timestamp("us", "UTC")),
    "local_timestamp": pa.array(MICROS, pa.timestamp("us")),
    "bytes": pa.array([b"\x00", b"\xff\x80", b"abc", b"\x0a"]),
}
PARTITIONS = {
    "escapes": {"city": pa.array(["a/b", "a", "\"#%'*:=?\\{[]^}", "são paulo+\t"])},
    "null": {"city": pa.array([None, "lima", None, "null"])},
    "int": {"zone": pa.array([-1, 0, None, 7], pa.int32())},
    "date": {"day": pa.array([date(2024, 2, 29), date(1969, 12, 31), None, date(2024, 2, 29)])},
    "several": {
        "city": pa.array(["a/b", "a", None, "a"]),
        "zone": pa.array([1, 2**40, 1, None]),
        "day": KEYS["date"],
        "open": KEYS["boolean"],
    },
}
JAVA_LAYOUTS = {
    "simple": {},
    "unpartitioned": {PARTITION_BY: ""},
    "composite": {KEY: "id,zone", PARTITION_BY: "city,zone"} | HIVE_STYLE,
    "one_field_complex": key_generator("ComplexKeyGenerator"),
}


def take_turns(parka: Parka, hudi: Hudi, kind: str, columns: dict, **layout: str) -> None:
    """Each engine updates all the rows that the other wrote."""

    def rows(ts: int) -> pa.Table:
        return trips(ts, 1, 2, 3, 4, **columns)

    parka.create(kind, rows(10), **layout)
    hudi.upsert(rows(20))
    assert_same(parka.read(), rows(20), "after Java's upsert")
    write = parka.upsert(rows(30))
    assert (write.inserted, write.updated) == (0, 4)
    assert_both_read(parka, hudi, rows(30))


@matrix("key", KEYS, default="string")
def test_single_key(parka, hudi, key):
    # Booleans repeat, and are then told apart by partition.
    columns = {"code": KEYS[key], "city": pa.array(["lima", "lima", "oslo", "oslo"])}
    take_turns(parka, hudi, "cow", columns, key="code")


@table_types(default="mor")
def test_composite_key_of_every_type(parka, hudi, kind):
    columns = {f"{name}_key": values for name, values in KEYS.items()}
    columns["optional"] = pa.array([None, "", "x", "y"])
    take_turns(parka, hudi, kind, columns, key=",".join(columns), partition_by="")


@table_types(default="cow")
def test_single_key_without_partitions(parka, hudi, kind):
    take_turns(parka, hudi, kind, {}, partition_by="")


@table_types(default="mor")
@matrix("layout", PARTITIONS, default="escapes several")
def test_partition_paths(parka, hudi, kind, layout):
    take_turns(parka, hudi, kind, PARTITIONS[layout], partition_by=",".join(PARTITIONS[layout]))


@table_types(default="mor")
@matrix("layout", JAVA_LAYOUTS, default="composite")
def test_table_that_java_created(parka, hudi, kind, layout):
    def rows(ts: int, *ids: int) -> pa.Table:
        return with_columns(sampled(EVERY_TYPE, ts, *ids), zone=7)

    hudi.options |= new_table(kind) | JAVA_LAYOUTS[layout]
    # Java's two writers store lists and decimals differently, and Parka must copy both.
    hudi.write("bulk_insert", rows(10, 0, 2, 4, 6, 8))
    hudi.upsert(rows(10, 1, 3, 5, 7, 9))
    write = parka.upsert(batch(rows(20, 0, 1, 10, 11), rows(5, 2)))
    assert (write.inserted, write.updated) == (2, 2)
    assert parka.delete(rows(20, 4, 5)).deleted == 2
    untouched = rows(10, 2, 3, 6, 7, 8, 9)
    assert_both_read(parka, hudi, batch(untouched, rows(20, 0, 1, 10, 11)))

    hudi.upsert(rows(30, 0, 1, 10, 11))
    assert_both_read(parka, hudi, batch(untouched, rows(30, 0, 1, 10, 11)))
