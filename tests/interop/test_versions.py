"""Upserts, inserts and deletes at each table version, judged by that version's release."""

import pyarrow as pa
from harness.checks import (
    assert_both_read,
    assert_java_updates,
    assert_parka_updates,
    compact_any_logs,
)
from harness.hudi import new_table, payload
from harness.parka import NO_SERVICES, NO_TOP_UP
from harness.rows import assert_same
from harness.samples import EVERY_TYPE, sampled
from harness.trips import batch, trips
from harness.variants import EVERY, MERGE_ON_READ, variants

WITH_NEW_RELEASE = f"{EVERY} cow_v6new mor_v6new"


def write_changes(parka) -> pa.Table:
    """Changes the trips 1 to 6, which have the ordering value 20. Returns the rows that remain."""
    parka.upsert(batch(trips(30, 1, 2), trips(10, 3)))
    parka.insert(trips(30, 7))
    parka.delete(batch(trips(40, 4), trips(10, 5)))
    parka.upsert(batch(trips(40, 1), trips(40, 8, city="pune")), *NO_TOP_UP)
    assert bool(parka.files.logs()) == (parka.kind == "mor")
    return batch(trips(40, 1), trips(30, 2, 7), trips(20, 3, 5, 6), trips(40, 8, city="pune"))


def every_key(ts: int) -> pa.Table:
    return batch(trips(ts, 1, 2, 3, 5, 6, 7), trips(ts, 8, city="pune"))


@variants("mor_v6", of=WITH_NEW_RELEASE)
def test_table_that_parka_created(parka, hudi):
    first = parka.start(trips(20, 1, 2, 3, 4, 5, 6))
    expected = write_changes(parka)
    assert_both_read(parka, hudi, expected)
    assert_same(hudi.snapshot(as_of=first.instant), trips(20, 1, 2, 3, 4, 5, 6), "time travel")
    changed = batch(trips(40, 1), trips(30, 2, 7), trips(40, 8, city="pune"))
    assert_same(hudi.changes(parka.files.commits()[0].completed), changed, "incremental query")

    hudi.upsert(batch(trips(50, 1, 7), trips(10, 2, 6)))
    compact_any_logs(hudi)
    kept = batch(trips(30, 2), trips(20, 3, 5, 6), trips(40, 8, city="pune"))
    assert_same(parka.read("--read-optimized"), batch(trips(50, 1, 7), kept))
    assert_parka_updates(parka, hudi, every_key(60))
    assert parka.files.version() == parka.version


@variants("mor_v8", of=WITH_NEW_RELEASE)
def test_table_that_java_created(parka, hudi):
    options = new_table(parka.kind) | payload("DefaultHoodieRecordPayload")
    hudi.insert(trips(10, 1, 2, 3, 4, 5, 6), options)
    hudi.upsert(trips(20, 1, 2, 3, 4, 5, 6), options)
    assert_both_read(parka, hudi, write_changes(parka))
    assert_java_updates(parka, hudi, every_key(50), options)
    assert parka.files.version() == parka.version


@variants(of="cow_v6 mor_v6 mor_v8")
def test_every_type(parka, hudi):
    # Hudi 0.15.0 has no local timestamps.
    columns = {name: values for name, values in EVERY_TYPE.items() if name != "wall"}
    parka.start(sampled(columns, 10, *range(12)))
    parka.upsert(sampled(columns, 20, *range(6)))
    hudi.upsert(sampled(columns, 30, 0, 1))
    expected = batch(
        sampled(columns, 30, 0, 1),
        sampled(columns, 20, *range(2, 6)),
        sampled(columns, 10, *range(6, 12)),
    )
    assert_both_read(parka, hudi, expected)
    compact_any_logs(hudi)
    assert_same(parka.read("--read-optimized"), expected)


@variants("mor_v6", of=f"{MERGE_ON_READ} mor_v6new")
def test_writes_under_javas_pending_compaction(parka, hudi):
    parka.start(trips(10, 1, 2, 3, 4, 6))
    parka.upsert(trips(20, 1, 2))
    hudi.compact("schedule")
    pending = parka.files.pending()
    parka.upsert(trips(30, 1, 5), *NO_SERVICES)
    parka.delete(trips(30, 4, 6), *NO_SERVICES)
    assert parka.files.pending() == pending
    expected = batch(trips(30, 1, 5), trips(20, 2), trips(10, 3))
    assert_both_read(parka, hudi, expected)

    hudi.compact()
    assert not parka.files.pending()
    assert_both_read(parka, hudi, expected)
    assert_java_updates(parka, hudi, trips(40, 1, 2, 3, 5, 6))


@variants(of=f"{MERGE_ON_READ} mor_v6new")
def test_deleted_key_returns_under_javas_pending_compaction(parka, hudi):
    """The lower value needs a new base file, to which no reader may apply the delete."""
    parka.start(trips(10, 2, 4))
    parka.upsert(trips(20, 2))
    hudi.compact("schedule")
    parka.delete(trips(30, 4), *NO_SERVICES)
    parka.upsert(trips(5, 4), *NO_SERVICES)
    expected = batch(trips(20, 2), trips(5, 4))
    assert_both_read(parka, hudi, expected)
    if parka.files.pending():
        hudi.compact()
        assert_both_read(parka, hudi, expected)
    assert_java_updates(parka, hudi, trips(40, 2, 4))


@variants(of="cow_v6new mor_v6new mor_v8")
def test_java_upgrades_parkas_table(parka, hudi):
    parka.start(trips(20, 1, 2, 3, 4, 5, 6))
    write_changes(parka)
    hudi.options |= {"hoodie.write.table.version": "9", "hoodie.write.auto.upgrade": "true"}
    assert_java_updates(parka, hudi, every_key(50))
    assert parka.files.version() == 9
    assert_parka_updates(parka, hudi, every_key(60))
