"""Every column type, in Parka's base files and logs."""

import json
from datetime import UTC, datetime, time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from harness.checks import assert_both_read, table_types
from harness.parka import Parka
from harness.rows import assert_same, without_meta
from harness.samples import EVERY_TYPE, sampled
from harness.trips import batch

Columns = dict[str, pa.Array]

# Types that only an Avro schema can ask for, each with its samples.
DECLARED = {
    "level": (
        {"type": "enum", "name": "level", "symbols": ["LOW", "HIGH"]},
        pa.array(["HIGH", "LOW"]),
    ),
    "digest": (
        {"type": "fixed", "name": "digest", "size": 3},
        pa.array([b"\x00\xff\x80", b"abc"], pa.binary(3)),
    ),
    "moment_ms": (
        {"type": "long", "logicalType": "timestamp-millis"},
        pa.array([datetime(2024, 2, 29, 1, 2, 3, 4000, UTC), -1], pa.timestamp("ms", "UTC")),
    ),
    "wall_ms": (
        {"type": "long", "logicalType": "local-timestamp-millis"},
        pa.array([datetime(2024, 3, 10, 2, 30, 0, 1000), -1000], pa.timestamp("ms")),
    ),
    "wall_us": (
        {"type": "long", "logicalType": "local-timestamp-micros"},
        pa.array([datetime(2024, 3, 10, 2, 30, 0, 1), -1000000], pa.timestamp("us")),
    ),
}
TIMES = {
    "clock_ms": (
        {"type": "int", "logicalType": "time-millis"},
        pa.array([time(23, 59, 59, 999000), time(0)], pa.time32("ms")),
    ),
    "clock_us": (
        {"type": "long", "logicalType": "time-micros"},
        pa.array([time(23, 59, 59, 999999), time(0)], pa.time64("us")),
    ),
}


def declare(types: dict[str, tuple[dict, pa.Array]], folder: Path) -> tuple[Columns, list[str]]:
    """The samples of these types, and the flags that create a table of them."""
    required = {"id": "long", "ts": "long", "rider": "string", "fare": "double", "city": "string"}
    fields = [{"name": name, "type": avro} for name, avro in required.items()]
    fields += [
        {"name": name, "type": ["null", avro], "default": None} for name, (avro, _) in types.items()
    ]
    file = folder / "trips.avsc"
    file.write_text(json.dumps({"type": "record", "name": "trip", "fields": fields}))
    return {name: samples for name, (_, samples) in types.items()}, ["--schema", str(file)]


def write_and_decode(parka: Parka, kind: str, columns: Columns, *flags: str) -> pa.Table:
    """Inserts, updates half, and decodes the files with other libraries. Returns the rows."""
    inserted, updated = sampled(columns, 10, *range(20)), sampled(columns, 20, *range(10))
    parka.create(kind, inserted, *flags)
    stored = batch(*(pq.ParquetFile(file).read() for file in parka.files.base_files()))
    assert_same(without_meta(stored), inserted, "base files, read by Arrow")
    parka.upsert(updated)
    if kind == "mor":
        records = [record for block in parka.files.blocks() for record in block.records()]
        assert_same(
            pa.Table.from_pylist(records, updated.schema), updated, "logs, read by fastavro"
        )
    return batch(updated, inserted[10:])


@table_types()
def test_every_type(parka, hudi, kind):
    expected = write_and_decode(parka, kind, EVERY_TYPE)
    assert_both_read(parka, hudi, expected)

    from_java = sampled(EVERY_TYPE, 30, *range(5))
    hudi.upsert(from_java)
    expected = batch(from_java, expected[5:])
    assert_same(parka.read(), expected, "after Java's upsert")
    if kind == "mor":
        hudi.compact()

    parka.upsert(sampled(EVERY_TYPE, 40, 20, 21))  # Copies the rows of Java's files.
    assert_both_read(parka, hudi, batch(expected, sampled(EVERY_TYPE, 40, 20, 21)))


@table_types(default="mor")
def test_declared_types(parka, hudi, kind, tmp_path):
    columns, flags = declare(DECLARED, tmp_path)
    expected = write_and_decode(parka, kind, columns, *flags)
    assert_both_read(parka, hudi, expected)
    if kind == "mor":
        hudi.compact()
        assert_both_read(parka, hudi, expected)


@table_types()
def test_times_of_day(parka, kind, tmp_path):
    """Spark has no such type, so only the other libraries can judge."""
    columns, flags = declare(TIMES, tmp_path)
    expected = write_and_decode(parka, kind, columns, *flags)
    assert_same(parka.read(), expected)


def test_parquet_output(parka):
    expected = write_and_decode(parka, "mor", EVERY_TYPE)
    output = parka.run("read", "TABLE", "--format", "parquet")
    assert_same(pq.read_table(pa.BufferReader(output)), expected)
