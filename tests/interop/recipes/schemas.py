"""Column types, and schemas that change."""

import pyarrow as pa
from harness.hudi import NO_TOP_UP, SCHEMA_ON_READ
from harness.samples import EVERY_TYPE, sampled
from harness.spark import OLD
from harness.trips import trips

from recipes.logs import ORC, PARQUET_BLOCKS
from recipes.recipe import JavaTable, recipe


@recipe("mor_v9", also="cow_v9 mor_v8 mor_v6")
def every_type(table: JavaTable) -> None:
    """Every type, from Spark's row writer and from the Avro writer, in base files and logs."""
    table.options |= NO_TOP_UP
    columns = dict(EVERY_TYPE)
    if table.release == OLD:
        del columns["wall"]  # It has no local timestamps.
    table.write("bulk_insert", sampled(columns, 10, *range(8)))
    table.upsert(sampled(columns, 20, 0, 2, 4, *range(8, 18, 2)))
    table.upsert(sampled(columns, 30, 1, 3, 10), PARQUET_BLOCKS)


@recipe(also="cow_v9")
def every_type_in_orc(table: JavaTable) -> None:
    """Every type that Java can put in an ORC base file."""
    # Java fails on decimals of fewer than ten digits, local timestamps, and times before 1970.
    failing = ("small", "stops", "routes", "wall")
    columns = {name: values for name, values in EVERY_TYPE.items() if name not in failing}
    columns["moment"] = columns["moment"][:1]
    table.options |= ORC
    table.insert(sampled(columns, 10, *range(10)))


@recipe("mor_v9", also="cow_v9 mor_v8 mor_v6 cow_v6")
def evolved_schema(table: JavaTable) -> None:
    """Without schema-on-read: columns added and widened, also inside structs and lists."""

    def narrow(ts: int, *ids: int) -> pa.Table:
        return trips(
            ts,
            *ids,
            stops=pa.scalar(ts, pa.int32()),
            ratio=pa.scalar(0.5, pa.float32()),
            code=pa.scalar(ts, pa.int32()),
            car=pa.scalar({"seats": 4}, pa.struct({"seats": pa.int32()})),
            legs=pa.scalar([1, ts], pa.list_(pa.int32())),
        )

    def wide(ts: int, *ids: int) -> pa.Table:
        car = {"seats": 2**40, "make": "kite"}
        return trips(ts, *ids, stops=2**40, ratio=0.1, code="x", car=car, legs=[2**40], note="new")

    table.options |= NO_TOP_UP
    table.insert(narrow(10, 1, 2, 3, 4, 5))
    table.upsert(narrow(20, 1, 2))
    table.upsert(wide(30, 3, 7))
    table.last_schema_change = table.files.commits()[-1].time
    table.upsert(wide(40, 5))


@recipe("mor_v9", also="cow_v9 mor_v8 mor_v6")
def schema_on_read(table: JavaTable) -> None:
    """With schema-on-read: `note` is dropped and `rider` takes its name, while a struct has a
    field renamed, one widened, and one dropped and added again."""

    def before(ts: int, *ids: int) -> pa.Table:
        # Were `plate` last, Java would hand its id out again, and the old values would return.
        car = pa.struct({"plate": pa.string(), "make": pa.string(), "seats": pa.int32()})
        return trips(ts, *ids, note="gone", car=pa.scalar(("gone", "kite", ts), car))

    def after(ts: int, *ids: int) -> pa.Table:
        rows = trips(ts, *ids, car={"brand": "wren", "seats": 2**40, "plate": "new"})
        return rows.rename_columns({"rider": "note"})

    table.options |= SCHEMA_ON_READ | NO_TOP_UP
    table.options |= {"hoodie.datasource.write.schema.allow.auto.evolution.column.drop": "true"}
    # With positions, Spark fails to read this table as of the time between two changes.
    table.read_options |= SCHEMA_ON_READ | {"hoodie.merge.use.record.positions": "false"}
    table.insert(before(10, 1, 2, 3, 4, 5))
    table.upsert(before(20, 1, 2))
    for change in (
        "drop columns (note, car.plate)",
        "rename column rider to note",
        "rename column car.make to brand",
        "alter column car.seats type bigint",
        "add columns (car.plate string)",
    ):
        table.sql(f"alter table TABLE_NAME {change}")
    table.last_schema_change = table.files.commits()[-1].time
    table.upsert(after(30, 3, 7))
    table.upsert(after(40, 5))
