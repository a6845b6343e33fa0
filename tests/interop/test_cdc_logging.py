"""Spark's CDC query must give the changes that Parka made, in each logging mode."""

import pyarrow as pa
from harness.checks import assert_both_read
from harness.hudi import Options, new_table
from harness.parka import Write, configured
from harness.rows import Row, assert_same, plain
from harness.trips import SCHEMA, batch, trips
from harness.variants import cases

# Even in Java's own tables, Hudi 0.15.0 loses changes, and 1.1.1 fails on version 6 logs.
ANSWERED = "cow_v6new cow_v8 mor_v8 cow_v9 mor_v9"
MODES = dict.fromkeys(("DATA_BEFORE_AFTER", "DATA_BEFORE", "OP_KEY_ONLY"), ANSWERED)


def logging(mode: str) -> Options:
    return {"hoodie.table.cdc.enabled": "true", "hoodie.table.cdc.supplemental.logging.mode": mode}


def changes(write: Write | str, before: pa.Table | None, after: pa.Table | None) -> list[Row]:
    """The changes that turn some rows into others, which are matched by id."""
    old, new = ({row["id"]: row for row in plain(rows or [])} for rows in (before, after))
    return [
        {
            "op": "i" if n not in old else "d" if n not in new else "u",
            "ts_ms": write if isinstance(write, str) else write.instant,
            "before": old.get(n),
            "after": new.get(n),
        }
        for n in old | new
    ]


def assert_both_report(parka, hudi, expected: list[Row]) -> None:
    since = parka.files.commits()[0].completed
    assert_same(parka.changes(since, "--cdc"), expected, "Parka's changes")
    assert_same(hudi.cdc(since, SCHEMA.names), expected, "Spark's changes")


@cases("mode", MODES, default="DATA_BEFORE_AFTER:cow_v9 OP_KEY_ONLY:mor_v9")
def test_spark_reports_parkas_changes(parka, hudi, mode):
    parka.start(trips(10, 1, 2, 3, 4, 5), *configured(logging(mode)))
    rows = batch(trips(20, 1, 7), trips(20, 2, rider=None))
    expected = changes(parka.upsert(batch(rows, trips(5, 3))), trips(10, 1, 2), rows)
    # This empties the file in Lima.
    gone = batch(trips(20, 2, rider=None), trips(10, 3, 4))
    expected += changes(parka.delete(trips(30, 2, 3, 4)), gone, None)
    update = parka.commit("update", "--set", "rider='new'", "--where", "id = 5")
    expected += changes(update, trips(10, 5), trips(10, 5, rider="new"))
    expected += changes(parka.insert(trips(30, 9)), None, trips(30, 9))
    hudi.upsert(trips(40, 1))
    expected += changes(parka.files.commits()[-1].time, trips(20, 1), trips(40, 1))
    assert parka.files.data_files("*.cdc")
    assert_both_report(parka, hudi, expected)


@cases("mode", {"DATA_BEFORE": ANSWERED})
def test_overwrites_in_javas_table(parka, hudi, mode):
    hudi.insert(trips(10, 1, 2, 3), new_table(parka.kind) | logging(mode))
    expected = changes(parka.upsert(trips(20, 1)), trips(10, 1), trips(20, 1))
    overwrite = parka.write("overwrite", trips(30, 5))
    expected += changes(overwrite, batch(trips(20, 1), trips(10, 3)), trips(30, 5))
    expected += changes(parka.commit("delete", "--partition", "lima"), trips(10, 2), None)
    assert_both_report(parka, hudi, expected)
    assert_both_read(parka, hudi, trips(30, 5))
