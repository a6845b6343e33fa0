"""Merge modes, payload classes and the ways of marking a delete.

These are all merge-on-read, because only there does a reader merge.
"""

import pyarrow as pa
from harness.hudi import ORDER_BY, payload
from harness.trips import batch, mysql_events, trips

from recipes.recipe import JavaTable, recipe

MERGE_MODE = "hoodie.write.record.merge.mode"
UNAVAILABLE = "__debezium_unavailable_value"


def write_out_of_order(table: JavaTable) -> None:
    """Logs that are older than, tied with and newer than the base row and each other."""
    table.insert(trips(20, 1, 3, 5, 7, 9, 11))
    table.upsert(
        batch(trips(10, 1), trips(20, 3, rider="tie"), trips(40, 5, 7), trips(40, 9, fare=None))
    )
    table.upsert(
        batch(trips(30, 5, 9, rider=None), trips(40, 7, rider="tie"), trips(50, 11, rider=None))
    )
    table.spark_pulls_wrongly = True


@recipe("mor_v9", also="mor_v8 mor_v6")
def event_time(table: JavaTable) -> None:
    """Event-time ordering, with late updates, ties, and deletes that carry ordering values."""

    def rows(ts: int, *ids: int, deleted: bool = False) -> pa.Table:
        return trips(ts, *ids, _hoodie_is_deleted=deleted)

    is_old = table.version == 6
    table.options |= (
        payload("DefaultHoodieRecordPayload") if is_old else {MERGE_MODE: "EVENT_TIME_ORDERING"}
    )
    table.insert(rows(20, 1, 3, 5, 7, 9, 11))
    deletes = [rows(10, 5, deleted=True), rows(20, 7, deleted=True), rows(40, 9, 11, deleted=True)]
    table.upsert(batch(rows(10, 1), rows(40, 3), *deletes))
    tie = trips(20, 1, rider="tie", _hoodie_is_deleted=False)
    table.upsert(batch(tie, rows(30, 3, 9), rows(50, 11)))
    table.spark_pulls_wrongly = True


@recipe("mor_v9", also="mor_v8")
def commit_time(table: JavaTable) -> None:
    """Commit-time ordering in a table that also names an ordering field."""
    table.options |= {MERGE_MODE: "COMMIT_TIME_ORDERING"}
    write_out_of_order(table)


@recipe(also="mor_v9 mor_v8")
def no_ordering_field(table: JavaTable) -> None:
    """No ordering field, so the later write wins."""
    del table.options[ORDER_BY]
    write_out_of_order(table)


@recipe("mor_v9")
def two_ordering_fields(table: JavaTable) -> None:
    """Two ordering fields, compared left to right, in updates and in deletes."""

    def rows(ts: int, step: str, *ids: int, deleted: bool = False) -> pa.Table:
        return trips(ts, *ids, step=step, _hoodie_is_deleted=deleted)

    table.options |= {ORDER_BY: "ts,step"}
    table.insert(rows(20, "m", 1, 3, 5, 7, 9, 11))
    table.upsert(batch(rows(20, "a", 1), rows(20, "z", 3), rows(10, "z", 5), rows(30, "a", 7)))
    table.upsert(batch(rows(20, "a", 9, deleted=True), rows(20, "z", 11, deleted=True)))
    table.spark_pulls_wrongly = True


@recipe("mor_v9", also="mor_v8 mor_v6")
def delete_marker(table: JavaTable) -> None:
    """Rows that are deletes because a chosen column holds a chosen value."""
    table.options |= payload("DefaultHoodieRecordPayload")
    table.options |= {
        "hoodie.payload.delete.field": "rider",
        "hoodie.payload.delete.marker": "gone",
    }
    table.insert(trips(20, 1, 3, 5, 7))
    table.upsert(batch(trips(30, 1, 3, rider="gone"), trips(10, 5, rider="gone"), trips(30, 7)))
    table.upsert(trips(40, 3))
    table.spark_pulls_wrongly = True


@recipe("mor_v6", also="mor_v8 mor_v9")
def overwrite_payload(table: JavaTable) -> None:
    """OverwriteWithLatestAvroPayload."""
    table.options |= payload("OverwriteWithLatestAvroPayload")
    write_out_of_order(table)


@recipe(also="mor_v6 mor_v8 mor_v9")
def event_time_payload(table: JavaTable) -> None:
    """EventTimeAvroPayload."""
    table.options |= payload("EventTimeAvroPayload")
    write_out_of_order(table)


@recipe("mor_v8", also="mor_v6 mor_v9")
def non_defaults_payload(table: JavaTable) -> None:
    """OverwriteNonDefaultsWithLatestAvroPayload: the later write wins, except with its nulls."""
    table.options |= payload("OverwriteNonDefaultsWithLatestAvroPayload")
    write_out_of_order(table)


@recipe("mor_v9", also="mor_v6 mor_v8")
def partial_update_payload(table: JavaTable) -> None:
    """PartialUpdateAvroPayload: the newer row wins, and the older one fills its nulls."""
    table.options |= payload("PartialUpdateAvroPayload")
    write_out_of_order(table)


@recipe("mor_v8", also="mor_v6 mor_v9")
def dms_payload(table: JavaTable) -> None:
    """AWSDmsAvroPayload, in which an `Op` of `D` is a delete."""
    table.options |= payload("AWSDmsAvroPayload")
    table.insert(trips(20, 1, 3, 5, 7, Op="I"))
    table.upsert(batch(trips(10, 1, Op="U"), trips(30, 3, 5, Op="D")))
    table.upsert(trips(40, 5, Op="I"))


@recipe("mor_v9", also="mor_v6 mor_v8")
def postgres_payload(table: JavaTable) -> None:
    """PostgresDebeziumAvroPayload, with values that the source left out as unavailable."""

    def events(operation: str, lsn: int, *ids: int, **columns: str) -> pa.Table:
        return trips(lsn, *ids, _event_lsn=lsn, _change_operation_type=operation, **columns)

    table.options |= payload("debezium.PostgresDebeziumAvroPayload") | {ORDER_BY: "_event_lsn"}
    # Before version 9, Hudi 1.1.1 fails to fill these values in, and only 0.15.0 can judge them.
    table.judge = table.release
    missing = {} if table.version == 8 else {"rider": UNAVAILABLE}
    table.insert(events("c", 20, 1, 3, 5, 7, 9))
    table.upsert(batch(events("u", 10, 1), events("u", 30, 3, **missing), events("u", 30, 5)))
    table.upsert(
        batch(events("u", 40, 5 if table.version == 9 else 9, **missing), events("d", 40, 7))
    )
    table.spark_pulls_wrongly = True


@recipe("mor_v8", also="mor_v6 mor_v9")
def mysql_payload(table: JavaTable) -> None:
    """MySqlDebeziumAvroPayload, in which binlog positions compare as numbers."""

    ordering = "_event_bin_file,_event_pos" if table.version == 9 else "_event_seq"
    table.options |= payload("debezium.MySqlDebeziumAvroPayload") | {ORDER_BY: ordering}
    table.insert(mysql_events("c", 4, 90, 1, 3, 5, 7, 9))
    table.upsert(batch(mysql_events("u", 4, 1000, 1, 3), mysql_events("u", 3, 5000, 5)))
    table.upsert(
        batch(mysql_events("u", 5, 4, 3), mysql_events("u", 4, 200, 1), mysql_events("d", 5, 8, 7))
    )
    table.spark_pulls_wrongly = True


@recipe("mor_v9", also="mor_v8 mor_v6", refusal="HoodieAvroPayload")
def custom_payload(table: JavaTable) -> None:
    """A payload class whose merge only its Java code knows."""
    table.options |= payload("HoodieAvroPayload")
    table.insert(trips(10, 1, 3))
    table.upsert(trips(10, 1, rider="tie"))
