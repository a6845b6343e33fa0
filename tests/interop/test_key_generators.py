"""Each key generator must give the keys and paths that Java's gives, whoever made the table."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

import pyarrow as pa
from harness.checks import assert_both_read, assert_java_updates, assert_parka_updates
from harness.hudi import ESCAPED, HIVE_STYLE, Options, key_generator, new_table
from harness.parka import configured
from harness.rows import PARTITION_PATH, RECORD_KEY, assert_same, select
from harness.trips import trips
from harness.variants import EVERY, cases, variants

TIMESTAMP_TEXT = "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled"
# Without this, Hudi 1.1.1 refuses a one-field complex key before version 9.
UNCHECKED = {"hoodie.write.complex.keygen.validation.enable": "false"}
# Java cannot write to a partition with an unescaped colon, even in its own tables.
CITIES = pa.array(["lima", "a=b 50%", "são paulo", None])
# Around a leap day, a new year whose week belongs to the old one, clock changes and the epoch.
SECONDS = [1_709_251_199, 1_609_459_200, 1_710_053_999, 1_710_054_000, 1_730_613_600, 0, -1]
MILLIS = [second * 1000 + 7 for second in SECONDS]
MOMENTS = pa.array([ms * 1000 for ms in MILLIS], pa.timestamp("us", "UTC"))


@dataclass(frozen=True)
class Layout:
    options: Options
    columns: dict[str, pa.Array] = field(default_factory=lambda: {"city": CITIES})
    key: str = "id"
    partition_by: str = "city"
    variants: str = EVERY

    def rows(self, ts: int) -> pa.Table:
        return trips(ts, *range(len(next(iter(self.columns.values())))), **self.columns)

    def fields(self) -> dict[str, str]:
        return {"key": self.key, "partition_by": self.partition_by}


def times(kind: str, output: str, **more: str) -> Options:
    settings = {"timestamp_type": kind, "output_dateformat": output} | more
    return {f"hoodie.keygen.timebased.{k.replace('_', '.')}": v for k, v in settings.items()}


def by_time(values, options: Options, listed: str = "cow_v9") -> Layout:
    options = key_generator("TimestampBasedKeyGenerator") | options
    return Layout(options, {"started": pa.array(values)}, partition_by="started", variants=listed)


LAYOUTS = {
    "simple": Layout(key_generator("SimpleKeyGenerator") | HIVE_STYLE | ESCAPED),
    "complex": Layout(
        key_generator("ComplexKeyGenerator") | HIVE_STYLE,
        {"city": CITIES, "code": pa.array(["a,b:c", "", None, "雪"]), "zone": pa.array([1] * 4)},
        key="id,code",
        partition_by="city,zone",
    ),
    "one_field_complex": Layout(key_generator("ComplexKeyGenerator") | UNCHECKED),
    "unpartitioned": Layout(key_generator("NonpartitionedKeyGenerator"), partition_by=""),
    "custom": Layout(
        key_generator("CustomKeyGenerator")
        | HIVE_STYLE
        | times("EPOCHMILLISECONDS", "yyyyMMdd", timezone="UTC"),
        {"city": CITIES, "started": pa.array(MILLIS[:4])},
        partition_by="city:SIMPLE,started:TIMESTAMP",
    ),
    "milliseconds": by_time(
        MILLIS, times("EPOCHMILLISECONDS", "yyyy/MM/dd", timezone="GMT+8:00"), EVERY
    ),
}
TIME_LAYOUTS = {
    "seconds": by_time(
        [*SECONDS, None],
        times("UNIX_TIMESTAMP", "yyyy-MM-dd'T'HH:mmZZ", timezone="America/New_York")
        | HIVE_STYLE
        | ESCAPED,
        "cow_v9 cow_v6new",  # Hudi 0.15.0 cannot read such paths, even in its own tables.
    ),
    "microseconds": by_time(
        [ms * 1000 + 1 for ms in MILLIS],
        times("EPOCHMICROSECONDS", "yyyyMMddHHmmssSSS", timezone="Asia/Kolkata"),
    ),
    "pattern_letters": by_time(
        MILLIS,
        times(
            "EPOCHMILLISECONDS",
            "xxxx-ww-e_YYYY_yy_D_M_MMM_MMMM_E_EEEE_h_K_k_a_S_SSSS_Z_C_G_'o''c'",
            output_timezone="Europe/Oslo",
        ),
    ),
    "scalar_days": by_time(
        [19_782, 0, -1, None],
        times("SCALAR", "yyyy-MM-dd", timestamp_scalar_time_unit="days", timezone="UTC"),
    ),
    "double": by_time([1_709_251_199.9, -0.5], times("UNIX_TIMESTAMP", "yyyyMMddHHmmss")),
    "decimal": by_time(
        [Decimal("1709251199.90"), Decimal("-0.50")], times("UNIX_TIMESTAMP", "yyyyMMddHHmmss")
    ),
    "date": by_time(
        [date(2024, 2, 29), date(1969, 12, 31)],
        times("SCALAR", "yyyy/MM", timestamp_scalar_time_unit="days", timezone="UTC"),
        "cow_v9 cow_v6",
    ),
    "timestamp": by_time(
        MOMENTS,
        times("SCALAR", "yyyyMMddHH", timestamp_scalar_time_unit="microseconds", timezone="UTC"),
        "cow_v9 cow_v6",
    ),
    "strings": by_time(
        ["2024-02-29T23:59:59Z", "2024-03-01T01:00:00.123-05:00", "20240310", "4/7/2024", None],
        times(
            "DATE_STRING",
            "yyyyMMddHH",
            input_dateformat="yyyy-MM-dd'T'HH:mm:ssZ,yyyy-MM-dd'T'HH:mm:ss.SSSZ,yyyyMMdd,M/d/yyyy",
            input_timezone="America/New_York",
            output_timezone="Asia/Tokyo",
        ),
        "cow_v9 cow_v6",
    ),
    "strings_without_zone": by_time(
        ["2024-02-29 23:59 +0530", "2024-02-29 23:59 -0800", "01 Mar 24, 12:05 AM"],
        times(
            "MIXED",
            "yyyyMMddHH",
            input_dateformat="yyyy-MM-dd HH:mm Z;dd MMM yy, hh:mm a",
            input_dateformat_list_delimiter_regex=";",
        ),
        "cow_v9 cow_v6",
    ),
}
ALL_LAYOUTS = LAYOUTS | TIME_LAYOUTS


def stored_keys(parka) -> list[dict]:
    return select(parka.read("--meta"), ["id", RECORD_KEY, PARTITION_PATH])


@cases(
    "name",
    {name: layout.variants for name, layout in ALL_LAYOUTS.items()},
    default="custom:mor_v9 seconds:cow_v9 strings:cow_v9",
)
def test_java_finds_parkas_keys(parka, hudi, name):
    """Java is given no options: it must find them all in the table."""
    layout = ALL_LAYOUTS[name]
    parka.start(layout.rows(10), *configured(layout.options), **layout.fields())
    keys = stored_keys(parka)
    hudi.upsert(layout.rows(20), UNCHECKED)
    assert_same(stored_keys(parka), keys, "keys after Java's upsert")
    assert {row["ts"] for row in parka.read()} == {20}
    parka.upsert(layout.rows(30))
    # Spark may take a partition column's value from the path, even in its own tables.
    assert_same(select(hudi.snapshot(), ["id", "ts"]), select(layout.rows(30), ["id", "ts"]))


@cases(
    "name", {name: layout.variants for name, layout in LAYOUTS.items()}, default="complex:cow_v8"
)
def test_parka_finds_javas_keys(parka, hudi, name):
    layout = LAYOUTS[name]
    hudi.insert(layout.rows(10), new_table(parka.kind, **layout.fields()) | layout.options)
    keys, before = stored_keys(parka), hudi.snapshot()
    # Java does not record all the options of the generators that deal with time.
    flags = [*configured(layout.options), "--partition-by", layout.partition_by]
    write = parka.upsert(layout.rows(10), *(flags if "started" in layout.columns else []))
    assert (write.inserted, write.updated) == (0, len(keys))
    assert_same(stored_keys(parka), keys, "keys after Parka's upsert")
    assert_same(hudi.snapshot(), before, "Spark's snapshot")


@cases("stored", {"id:7": "cow_v8 mor_v6new", "7": "mor_v8 cow_v6new"}, default="7:mor_v8")
def test_spelling_of_a_one_field_complex_key_is_learnt(parka, hudi, stored):
    hudi.options |= new_table(parka.kind) | key_generator("ComplexKeyGenerator") | UNCHECKED
    hudi.options["hoodie.write.complex.keygen.new.encoding"] = str(stored == "7").lower()
    hudi.insert(trips(10, 7))
    assert [row[RECORD_KEY] for row in stored_keys(parka)] == [stored]
    assert_parka_updates(parka, hudi, trips(20, 7))
    assert parka.delete(trips(30, 7)).deleted == 1
    assert_both_read(parka, hudi, [])

    # With no row left to learn from, the spelling must still be that of Java's next write.
    parka.upsert(trips(40, 7, 8))
    assert_java_updates(parka, hudi, trips(50, 7, 8))


@cases(
    "operation",
    {"bulk_insert": "cow_v9 mor_v8 mor_v6", "insert": "mor_v9 cow_v6"},
    default="bulk_insert:cow_v9",
)
def test_spelling_of_a_timestamp_key_is_learnt(parka, hudi, operation):
    def rows(ts: int) -> pa.Table:
        micros = [1_705_311_000_000_000, 1_705_311_000_120_000, 1_705_311_001_123_456]
        return trips(ts, 1, 2, 3, started=pa.array(micros, MOMENTS.type))

    hudi.write(operation, rows(10), new_table(parka.kind, key="id,started"))
    assert_parka_updates(parka, hudi, rows(20))


@variants(of="cow_v9 mor_v8 mor_v6")
def test_timestamp_keys_as_text(parka, hudi):
    def rows(ts: int) -> pa.Table:
        return trips(ts, *range(len(MOMENTS)), started=MOMENTS)

    parka.start(rows(10), *configured({TIMESTAMP_TEXT: "true"}), key="started")
    assert "2024-02-29 23:59:59.007" in {row[RECORD_KEY] for row in stored_keys(parka)}
    assert_java_updates(parka, hudi, rows(20))
