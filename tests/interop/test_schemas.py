"""Schemas that Parka changes, by an upsert or by `alter`, and those that Java changed."""

from collections.abc import Iterator
from decimal import Decimal

import pyarrow as pa
import pytest
from harness.checks import assert_both_read, compact_any_logs
from harness.hudi import SCHEMA_ON_READ, Hudi, new_table
from harness.parka import NO_TOP_UP, ParkaError
from harness.rows import assert_same
from harness.trips import batch, trips, with_columns
from harness.variants import EVERY, cases, variants

INT, LONG, FLOAT, DOUBLE = pa.int32(), pa.int64(), pa.float32(), pa.float64()
# For each column: a value of the stored type, and one that needs the wider type.
WIDENINGS = {
    "numbers": {
        "stops": (pa.scalar(7, INT), pa.scalar(2**40)),
        "miles": (pa.scalar(7, INT), pa.scalar(0.1)),
        "ratio": (pa.scalar(0.5, FLOAT), pa.scalar(0.1)),
    },
    "decimal_scale": {
        "toll": (
            pa.scalar(Decimal("12.34"), pa.decimal128(10, 2)),
            pa.scalar(Decimal("56.7891"), pa.decimal128(20, 4)),
        )
    },
    "decimal_precision": {
        "toll": (
            pa.scalar(Decimal("12.34"), pa.decimal128(10, 2)),
            pa.scalar(Decimal("123456789012345678.90"), pa.decimal128(20, 2)),
        )
    },
    "nested": {
        "car": (pa.scalar({"seats": 4}, pa.struct({"seats": INT})), pa.scalar({"seats": 2**40})),
        "legs": (pa.scalar([1, 2], pa.list_(INT)), pa.scalar([2**40])),
        "tags": (
            pa.scalar([("a", 0.5)], pa.map_(pa.string(), FLOAT)),
            pa.scalar([("a", 0.1)], pa.map_(pa.string(), DOUBLE)),
        ),
    },
}


@pytest.fixture(autouse=True)
def _read_by_row(hudi: Hudi, variant: str) -> Iterator[None]:
    """The vectorized reader of Hudi 0.15.0 fails on changed schemas, even in its own tables."""
    setting = "spark.sql.parquet.enableVectorizedReader"
    if variant.endswith("v6"):
        hudi.spark.call("sql", f"set {setting}=false", {}, {})
    yield
    hudi.spark.call("sql", f"reset {setting}", {}, {})


def assert_java_carries_on(parka, hudi, untouched: pa.Table, before, after) -> None:
    """Java reads the rows, replaces `before` with `after`, and copies the rest to new files."""
    assert_both_read(parka, hudi, batch(untouched, before))
    hudi.upsert(after)
    compact_any_logs(hudi)
    assert_both_read(parka, hudi, batch(untouched, after))


@variants("mor_v9")
def test_upsert_adds_columns(parka, hudi):
    def old(ts: int, *ids: int) -> pa.Table:
        return trips(ts, *ids, car={"seats": 4})

    def new(ts: int, *ids: int, text: str | None = "new") -> pa.Table:
        car = pa.scalar((4, text), pa.struct({"seats": LONG, "make": pa.string()}))
        return trips(ts, *ids, car=car, note=pa.scalar(text, pa.string()))

    parka.start(old(10, 1, 2, 3, 4, 6))
    parka.upsert(old(20, 3, 4))
    parka.upsert(new(30, 1))
    untouched = batch(new(30, 1), new(20, 3, 4, text=None), new(10, 6, text=None))
    assert_java_carries_on(parka, hudi, untouched, new(10, 2, text=None), new(40, 2))


DECIMALS_WIDEN = EVERY.replace("mor_v6", "")
WIDENED = {name: DECIMALS_WIDEN if "decimal" in name else EVERY for name in WIDENINGS}


@cases("name", WIDENED, default="numbers:cow_v9 decimal_scale:mor_v9")
def test_upsert_widens_columns(parka, hudi, name):
    def rows(side: int, ts: int, *ids: int) -> pa.Table:
        return trips(ts, *ids, **{column: pair[side] for column, pair in WIDENINGS[name].items()})

    # Only Oslo is written with the wider types, so Java meets narrow files and logs in Lima.
    parka.start(rows(0, 10, 1, 2, 3, 4, 6))
    parka.upsert(rows(0, 20, 3, 4))
    wide = rows(1, 30, 1)
    parka.upsert(wide)
    untouched = batch(wide, batch(rows(0, 20, 3, 4), rows(0, 10, 6)).cast(wide.schema))
    before = rows(0, 10, 2).cast(wide.schema)
    assert_java_carries_on(parka, hudi, untouched, before, rows(1, 40, 2))


@variants(of="mor_v6")
def test_decimal_in_old_logs_is_not_widened(parka, hudi):
    """Hudi 0.15.0 could no longer read the logs, and refuses such an upsert itself."""
    narrow, wide = WIDENINGS["decimal_scale"]["toll"]
    parka.start(trips(10, 1, 2, toll=narrow))
    parka.upsert(trips(20, 2, toll=narrow.cast(wide.type)))
    before = parka.files.data_files(), parka.timeline()
    with pytest.raises(ParkaError, match="toll"):
        parka.upsert(trips(30, 1, toll=wide))
    assert (parka.files.data_files(), parka.timeline()) == before
    assert_both_read(parka, hudi, batch(trips(10, 1, toll=narrow), trips(20, 2, toll=narrow)))


def unaltered(ts: int, *ids: int) -> pa.Table:
    return trips(ts, *ids, x="keep", y="gone", stops=pa.scalar(7, INT))


def altered(ts: int, *ids: int, is_new: bool = False) -> pa.Table:
    y, stops, note = ("new", 2**40, "new") if is_new else ("keep", 7, None)
    return trips(ts, *ids, y=y, stops=stops, note=pa.scalar(note, pa.string()))


ALTERATIONS = ("--drop", "y", "--rename", "x=y", "--widen", "stops:long", "--add", "note:string")


@variants("mor_v9")
def test_java_follows_parkas_alter(parka, hudi):
    """Spark's writer learns from the table that columns go by ids. Its reader must be told."""
    hudi.read_options |= SCHEMA_ON_READ
    parka.start(unaltered(10, 1, 2, 3, 4, 6))
    parka.upsert(unaltered(20, 3, 4))
    parka.commit("alter", *ALTERATIONS)
    parka.upsert(altered(30, 1, 5, is_new=True), *NO_TOP_UP)
    untouched = batch(altered(30, 1, 5, is_new=True), altered(20, 3, 4), altered(10, 6))
    assert_java_carries_on(parka, hudi, untouched, altered(10, 2), altered(40, 2, is_new=True))


@variants("cow_v9")
def test_parka_follows_javas_alter(parka, hudi):
    hudi.options |= new_table(parka.kind) | SCHEMA_ON_READ
    hudi.options["hoodie.datasource.write.schema.allow.auto.evolution.column.drop"] = "true"
    hudi.read_options |= SCHEMA_ON_READ
    hudi.insert(unaltered(10, 1, 2, 3, 4))
    hudi.sql("alter table TABLE_NAME drop column y")
    hudi.sql("alter table TABLE_NAME rename column x to y")
    hudi.sql("alter table TABLE_NAME alter column stops type bigint")
    # This adds a column, which needs an id that no column has had.
    parka.upsert(altered(30, 1, 5, is_new=True))
    untouched = batch(altered(30, 1, 5, is_new=True), altered(10, 3, 4))
    assert_java_carries_on(parka, hudi, untouched, altered(10, 2), altered(40, 2, is_new=True))


@variants(of="cow_v9 mor_v9 mor_v8 mor_v6")
def test_java_alters_after_parka(parka, hudi):
    def rows(ts: int, *ids: int, z: str, y: str | None) -> pa.Table:
        return trips(ts, *ids, z=z, stops=pa.scalar(7, INT), y=pa.scalar(y, pa.string()))

    hudi.options |= SCHEMA_ON_READ
    hudi.options["hoodie.datasource.write.schema.allow.auto.evolution.column.drop"] = "true"
    hudi.read_options |= SCHEMA_ON_READ
    parka.start(unaltered(10, 1, 2, 3))
    parka.commit("alter", "--drop", "y", "--rename", "x=y")
    parka.upsert(with_columns(unaltered(20, 1).drop_columns("x"), y="second"))
    hudi.sql("alter table TABLE_NAME rename column y to z")
    hudi.sql("alter table TABLE_NAME add columns (y string)")
    parka.upsert(rows(30, 3, z="third", y="new"))
    expected = [(20, 1, "second", None), (10, 2, "keep", None), (30, 3, "third", "new")]
    assert_both_read(parka, hudi, batch(*(rows(ts, n, z=z, y=y) for ts, n, z, y in expected)))


@variants(of="cow_v9 mor_v9 mor_v6")
def test_alter_of_nested_fields_and_decimals(parka, hudi):
    def old(ts: int, *ids: int) -> pa.Table:
        car = pa.struct({"make": pa.string(), "seats": INT, "plate": pa.string()})
        toll = WIDENINGS["decimal_scale"]["toll"][0]
        return trips(ts, *ids, car=pa.scalar(("kite", 4, "gone"), car), toll=toll)

    def new(ts: int, *ids: int, plate: str | None = None) -> pa.Table:
        car = pa.struct({"brand": pa.string(), "seats": LONG, "plate": pa.string()})
        toll = pa.scalar(Decimal("12.34"), pa.decimal128(20, 4))
        return trips(ts, *ids, car=pa.scalar(("kite", 4, plate), car), toll=toll)

    hudi.options |= SCHEMA_ON_READ
    hudi.read_options |= SCHEMA_ON_READ
    parka.start(old(10, 1, 2, 4, 6))
    parka.upsert(old(20, 4))
    parka.commit("alter", "--drop", "car.plate", "--rename", "car.make=brand")
    widen = ("--widen", "car.seats:long", "--widen", "toll:decimal(20,4)")
    parka.commit("alter", *widen, "--add", "car.plate:string")
    parka.upsert(new(30, 1, plate="new"))
    untouched = batch(new(30, 1, plate="new"), new(20, 4), new(10, 6))
    assert_java_carries_on(parka, hudi, untouched, new(10, 2), new(40, 2, plate="new"))
    assert_same(parka.read("--read-optimized"), parka.read())
