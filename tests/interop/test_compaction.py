"""Each engine compacts the logs of the other, and runs the plans of the other."""

import pytest
from harness.parka import NO_TOP_UP, configured
from harness.rows import COMMIT_TIME, assert_same, select
from harness.services import SharedTable
from harness.variants import MERGE_ON_READ, variants


@pytest.fixture
def table(parka, hudi) -> SharedTable:
    """Logs in both partitions, with updates and a delete."""
    table = SharedTable(parka, hudi)
    table.parka_upserts(1, 2, 3, 4, 5, 6)
    table.parka_upserts(1, 2)
    table.parka_deletes(5)
    return table


def assert_compacted(table: SharedTable, instant: str, rows: list) -> None:
    (compaction,) = table.files.completed("commit")
    assert compaction.time == instant
    assert compaction.metadata()["compacted"]
    assert_same(table.hudi.read_optimized(), rows, "Spark's read-optimised query")


@variants("mor_v9", of=MERGE_ON_READ)
def test_parka_compacts_the_logs_of_both(table):
    table.java_upserts(2, 3)
    stamps = select(table.hudi.snapshot(meta=True), ["id", COMMIT_TIME])
    (compaction,) = table.serve("compact")
    assert_compacted(table, compaction["instant"], table.model.rows())
    assert_same(select(table.hudi.snapshot(meta=True), ["id", COMMIT_TIME]), stamps)
    table.check_and_carry_on()


@variants("mor_v6", of=MERGE_ON_READ)
def test_java_runs_parkas_plan(table):
    (plan,) = table.serve("compact", "--schedule")
    planned = table.model.rows()
    table.parka_upserts(1, 4)
    table.java_upserts(2, 3)
    table.check()
    assert table.files.pending() == [plan["instant"]]

    table.call("run_compaction", op="run", timestamp=int(plan["instant"]))
    assert_compacted(table, plan["instant"], planned)
    table.check()


@variants("mor_v9", of=MERGE_ON_READ)
def test_parka_runs_javas_plan(table):
    table.hudi.compact("schedule")
    (instant,) = table.files.pending()
    planned = table.model.rows()
    table.parka_upserts(1, 4)
    table.java_upserts(2, 3)

    table.serve("compact", "--run")
    assert_compacted(table, instant, planned)
    table.check_and_carry_on()


@variants(of=MERGE_ON_READ)
def test_parka_writes_between_its_own_plan_and_run(table):
    (plan,) = table.serve("compact", "--schedule")
    table.parka_upserts(1, 4, 5)  # The return of trip 5 gives Oslo a base file newer than the plan.
    table.parka_deletes(3, 6)
    table.java_upserts(1, 2)
    table.check()
    table.serve("compact", "--run")
    assert [commit.time for commit in table.files.completed("commit")] == [plan["instant"]]
    table.check_and_carry_on()


@variants(of=MERGE_ON_READ)
def test_a_write_compacts_on_hudis_trigger(table):
    inline = {"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "4"}
    table.parka_upserts(3, 7, flags=[*configured(inline), *NO_TOP_UP])
    assert_compacted(table, table.active()[-1], table.model.rows())
    table.check_and_carry_on()
