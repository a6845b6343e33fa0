"""Under each merge rule, both engines must pick the same winner, whichever of them writes."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness.checks import assert_both_read, assert_java_updates, compact_any_logs
from harness.hudi import Options, new_table, payload
from harness.parka import ParkaError, configured
from harness.rows import assert_same
from harness.trips import batch, mysql_events, trips, with_columns
from harness.variants import EVERY, cases, variants

UNAVAILABLE = "__debezium_unavailable_value"
NEWEST = "cow_v9 mor_v9"


@dataclass(frozen=True)
class Rule:
    """Rows that are stored, a batch that is upserted, and the rows that should result."""

    options: Options
    stored: pa.Table
    incoming: pa.Table
    merged: pa.Table
    order_by: str = "ts"
    variants: str = EVERY


def postgres(operation: str, lsn: int, *ids: int, **columns: str) -> pa.Table:
    return trips(lsn, *ids, _event_lsn=lsn, _change_operation_type=operation, **columns)


STORED = trips(20, 1, 3, 5, 7)
LATE_TIED_NEW = batch(trips(10, 1), trips(20, 3, rider="tie"), trips(30, 5, rider=None))
BY_COMMIT = batch(LATE_TIED_NEW, trips(20, 7))
BY_EVENT = batch(trips(20, 1, 7), LATE_TIED_NEW[1:])
FILLED = batch(trips(20, 3, rider="tie"), trips(30, 5, rider="r5-20"), trips(20, 7))
MYSQL = Rule(
    payload("debezium.MySqlDebeziumAvroPayload"),
    mysql_events("c", 4, 90, 1, 3, 5, 7),
    batch(
        mysql_events("u", 4, 1000, 1),
        mysql_events("u", 5, 4, 3),
        mysql_events("u", 3, 500, 5),
        mysql_events("d", 5, 8, 7),
    ),
    batch(mysql_events("u", 4, 1000, 1), mysql_events("u", 5, 4, 3), mysql_events("c", 4, 90, 5)),
    order_by="_event_bin_file,_event_pos",
    variants=NEWEST,
)
RULES = {
    "commit_time": Rule(
        {"hoodie.write.record.merge.mode": "COMMIT_TIME_ORDERING"}, STORED, LATE_TIED_NEW, BY_COMMIT
    ),
    "no_ordering_field": Rule(
        {}, STORED, LATE_TIED_NEW, BY_COMMIT, order_by="", variants="mor_v9 cow_v8 mor_v8"
    ),
    "event_time": Rule(payload("DefaultHoodieRecordPayload"), STORED, LATE_TIED_NEW, BY_EVENT),
    "two_ordering_fields": Rule(
        {},
        with_columns(STORED, step="m"),
        batch(trips(20, 1, step="a"), trips(20, 3, step="z"), trips(10, 5, step="z")),
        batch(trips(20, 1, 5, 7, step="m"), trips(20, 3, step="z")),
        order_by="ts,step",
        variants=NEWEST,
    ),
    "ignore_defaults": Rule(
        {"hoodie.table.partial.update.mode": "IGNORE_DEFAULTS"},
        STORED,
        LATE_TIED_NEW,
        batch(trips(20, 1), FILLED),
        variants=NEWEST,
    ),
    "partial_update": Rule(
        payload("PartialUpdateAvroPayload"),
        batch(trips(20, 1, fare=None), trips(20, 3, 5, 7)),
        LATE_TIED_NEW,
        batch(trips(20, 1, fare=3.5), FILLED),
    ),
    "non_defaults": Rule(
        payload("OverwriteNonDefaultsWithLatestAvroPayload"),
        STORED,
        LATE_TIED_NEW,
        batch(trips(10, 1), FILLED),
    ),
    "delete_marker": Rule(
        payload("DefaultHoodieRecordPayload")
        | {"hoodie.payload.delete.field": "rider", "hoodie.payload.delete.marker": "gone"},
        STORED,
        batch(trips(30, 1, rider="gone"), trips(30, 3)),
        batch(trips(30, 3), trips(20, 5, 7)),
    ),
    "dms": Rule(
        payload("AWSDmsAvroPayload"),
        with_columns(STORED, Op="I"),
        batch(trips(10, 1, Op="U"), trips(30, 3, Op="D")),
        batch(trips(10, 1, Op="U"), trips(20, 5, 7, Op="I")),
    ),
    "postgres": Rule(
        payload("debezium.PostgresDebeziumAvroPayload"),
        postgres("c", 20, 1, 3, 5, 7),
        batch(postgres("u", 10, 1), postgres("u", 30, 3, rider=UNAVAILABLE), postgres("d", 30, 5)),
        batch(postgres("c", 20, 1, 7), postgres("u", 30, 3, rider="r3-20")),
        order_by="_event_lsn",
    ),
    "mysql": MYSQL,
    "mysql_by_sequence": Rule(
        MYSQL.options,
        MYSQL.stored,
        MYSQL.incoming,
        MYSQL.merged,
        order_by="_event_seq",
        variants="cow_v6 mor_v6 cow_v8 mor_v8",
    ),
}
LISTED = {name: rule.variants for name, rule in RULES.items()}


def elsewhere(rows: pa.Table) -> pa.Table:
    return with_columns(rows, city="pune")


# Hudi 1.1.1 leaves the unavailable-value marker in its own logs of version 8.
@cases(
    "name",
    LISTED | {"postgres": EVERY.replace("mor_v8", "")},
    default="commit_time:mor_v6 two_ordering_fields:mor_v9 partial_update:mor_v8 "
    "delete_marker:cow_v9 postgres:mor_v9",
)
def test_table_that_parka_created(parka, hudi, name):
    """Each engine writes the batch to a partition of its own. Java is given no options."""
    rule = RULES[name]
    stored = batch(rule.stored, elsewhere(rule.stored))
    parka.start(stored, *configured(rule.options), order_by=rule.order_by)
    parka.upsert(rule.incoming)
    hudi.upsert(elsewhere(rule.incoming))
    expected = batch(rule.merged, elsewhere(rule.merged))
    assert_both_read(parka, hudi, expected)
    compact_any_logs(hudi)
    assert_same(parka.read("--read-optimized"), expected, "after Java's compaction")


# Spark's writer ignores the partial update mode as an option, and takes it only from a payload.
@cases("name", LISTED | {"ignore_defaults": ""}, default="dms:mor_v9")
def test_table_that_java_created(parka, hudi, name):
    rule = RULES[name]
    options = rule.options
    if name == "commit_time" and parka.version == 6:
        options = payload("OverwriteWithLatestAvroPayload")
    hudi.insert(rule.stored, new_table(parka.kind, order_by=rule.order_by) | options)
    # Before version 9 Java records no delete marker, and in copy-on-write version 6 no payload.
    is_recorded = parka.version == 9 or (name != "delete_marker" and hudi.files.version() == 8)
    parka.upsert(rule.incoming, *([] if is_recorded else configured(options)))
    assert_both_read(parka, hudi, rule.merged)


@variants("mor_v6")
def test_deletes_are_ordered_unless_they_have_no_value(parka, hudi):
    def rows(ts: int, *ids: int, deleted: bool = False) -> pa.Table:
        return trips(ts, *ids, _hoodie_is_deleted=deleted)

    parka.start(batch(rows(20, 1, 3), rows(100, 5)))
    parka.delete(trips(10, 1, 3))
    parka.delete(trips(30, 3))
    parka.delete(trips(0, 5).select(["id", "city"]))
    parka.upsert(rows(50, 5))
    # A row and its delete in one batch, in either order.
    early = batch(rows(10, 2, deleted=True), rows(30, 4, deleted=True))
    late = batch(rows(10, 6, deleted=True), rows(30, 8, deleted=True))
    parka.upsert(batch(early, rows(20, 2, 4, 6, 8), late))
    parka.upsert(batch(rows(10, 1, deleted=True), rows(25, 2)))
    expected = batch(rows(20, 1, 6), rows(25, 2), rows(50, 5))
    assert_both_read(parka, hudi, expected)
    compact_any_logs(hudi)
    assert_same(parka.read("--read-optimized"), expected, "after Java's compaction")
    assert_java_updates(parka, hudi, rows(60, 1, 2, 3, 5, 6))


@variants()
def test_stored_null_ordering_value_loses(parka, hudi):
    unordered = with_columns(trips(0, 1), ts=None)
    options = new_table(parka.kind) | payload("DefaultHoodieRecordPayload")
    hudi.write("bulk_insert", batch(unordered, trips(1, 3)), options)
    parka.upsert(trips(5, 1))
    with pytest.raises(ParkaError, match="ts"):
        parka.upsert(unordered)
    expected = batch(trips(5, 1), trips(1, 3))
    assert_both_read(parka, hudi, expected)
    compact_any_logs(hudi)
    assert_same(parka.read("--read-optimized"), expected, "after Java's compaction")


# Hudi 0.15.0 takes milliseconds for microseconds, even in its own tables.
@variants(of=EVERY.replace("v6", "v6new"))
def test_ordering_by_milliseconds(parka, hudi):
    def rows(second: int, *ids: int) -> pa.Table:
        seen = datetime(2024, 2, 29, tzinfo=UTC) + timedelta(seconds=second, milliseconds=7)
        return trips(second, *ids, seen=pa.scalar(seen, pa.timestamp("ms", "UTC")))

    parka.start(rows(1, 1, 3, 5), order_by="seen")
    parka.upsert(batch(rows(2, 1), rows(0, 3)))
    parka.delete(rows(2, 5))
    expected = batch(rows(2, 1), rows(1, 3))
    assert_both_read(parka, hudi, expected)
    compact_any_logs(hudi)
    assert_same(parka.read("--read-optimized"), expected, "after Java's compaction")
    units = {pq.read_schema(file).field("seen").type.unit for file in parka.files.base_files()}
    assert units == {"ms"}
