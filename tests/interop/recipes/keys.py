"""Key generators, and tables that leave columns out of their files."""

from datetime import date

import pyarrow as pa
from harness.hudi import ESCAPED, HIVE_STYLE, KEY, ORDER_BY, PARTITION_BY, key_generator
from harness.trips import trips

from recipes.recipe import JavaTable, recipe

BY_DAY = {
    "hoodie.keygen.timebased.timestamp.type": "EPOCHMILLISECONDS",
    "hoodie.keygen.timebased.output.dateformat": "yyyy/MM/dd",
    "hoodie.keygen.timebased.timezone": "UTC",
}
DAY_MS = 86_400_000


def write_changes(table: JavaTable, rows=trips) -> None:
    table.insert(rows(10, 1, 2, 3, 4))
    table.upsert(rows(20, 1, 2))
    table.delete(rows(30, 3))


def dated_trips(ts: int, *ids: int) -> pa.Table:
    return trips(ts, *ids, started=pa.array([1_700_000_000_000 + n % 2 * DAY_MS for n in ids]))


def awkward_trips(ts: int, *ids: int) -> pa.Table:
    """Partition values that need escapes, are null, or are not strings."""
    cities = pa.array([(None, "a/b=c", "são paulo: 50%")[n % 3] for n in ids], pa.string())
    return trips(ts, *ids, city=cities, zone=pa.scalar(7, pa.int32()), day=date(2024, 2, 29))


@recipe("mor_v9", also="cow_v9 mor_v8 mor_v6")
def complex_key(table: JavaTable) -> None:
    """A key of two fields, and escaped Hive-style paths of three."""
    table.options |= {KEY: "id,zone", PARTITION_BY: "city,zone,day"} | HIVE_STYLE | ESCAPED
    write_changes(table, awkward_trips)
    table.spark_pulls_wrongly = True  # It takes values from the path, and leaves them escaped.


@recipe(also="mor_v9 mor_v8 mor_v6")
def one_field_complex_key(table: JavaTable) -> None:
    """The complex key generator on one field, which releases spell differently."""
    table.options |= key_generator("ComplexKeyGenerator")
    table.options |= {"hoodie.write.complex.keygen.validation.enable": "false"}
    write_changes(table)


@recipe("cow_v6", also="cow_v8 cow_v9 mor_v9 mor_v6")
def unpartitioned(table: JavaTable) -> None:
    """No partitions."""
    del table.options[PARTITION_BY]
    write_changes(table)


@recipe("cow_v9", also="mor_v9 mor_v8 mor_v6")
def timestamp_key(table: JavaTable) -> None:
    """The timestamp key generator, whose paths do not hold the column's value."""
    table.options |= (
        key_generator("TimestampBasedKeyGenerator") | BY_DAY | {PARTITION_BY: "started"}
    )
    write_changes(table, dated_trips)


@recipe("mor_v8", also="mor_v9 cow_v9 mor_v6")
def custom_key(table: JavaTable) -> None:
    """The custom key generator, with one plain and one timestamp partition field."""
    table.options |= key_generator("CustomKeyGenerator") | BY_DAY
    table.options |= {PARTITION_BY: "city:SIMPLE,started:TIMESTAMP"}
    table.options |= {"hoodie.keygen.timebased.output.dateformat": "yyyyMMdd"}
    write_changes(table, dated_trips)


@recipe("mor_v9", also="cow_v9 mor_v8 cow_v6")
def generated_keys(table: JavaTable) -> None:
    """No key fields, so Hudi makes keys up and equal rows can repeat."""
    del table.options[KEY], table.options[ORDER_BY]
    table.insert(trips(10, 1, 1, 2, 3))
    table.insert(trips(10, 1, 4))
    table.sql("delete from TABLE_NAME where id = 3")


@recipe("mor_v9", also="cow_v9 mor_v8 mor_v6")
def no_meta_fields(table: JavaTable) -> None:
    """Null meta columns, so a merge must take keys from the key field."""
    table.options |= {"hoodie.populate.meta.fields": "false"}
    write_changes(table)


@recipe("mor_v9", also="cow_v9 mor_v8 cow_v6 mor_v6")
def dropped_partition_columns(table: JavaTable) -> None:
    """Partition values that are only in the path, escaped."""

    def rows(ts: int, *ids: int) -> pa.Table:
        return trips(ts, *ids, city=pa.array([("lima", "a/b: 50%")[n % 2] for n in ids]))

    table.options |= {"hoodie.datasource.write.drop.partition.columns": "true"}
    table.options |= HIVE_STYLE | ESCAPED
    write_changes(table, rows)
    table.spark_pulls_wrongly = True
