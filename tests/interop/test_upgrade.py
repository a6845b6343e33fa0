"""Hudi 1.1.1 carries on with a table that Parka has upgraded, and finds nothing left to upgrade."""

import pytest
from harness.hudi import CLEAN
from harness.parka import ParkaError, configured
from harness.rows import assert_same
from harness.services import SHORT_HISTORY, SharedTable
from harness.spark import Sparks
from harness.variants import cases, hudi_of, variants

OLD_VERSIONS = "cow_v6 mor_v6 cow_v8 mor_v8"


@pytest.fixture
def table(parka, hudi) -> SharedTable:
    return SharedTable(parka, hudi)


def upgrade(table: SharedTable, sparks: Sparks, version: int) -> None:
    table.serve("upgrade", "--to", str(version))
    assert table.files.version() == version
    table.hudi = hudi_of(sparks, table.parka.path, f"{table.parka.kind}_v{version}")


@cases(
    "route",
    {
        "parka-8": "cow_v6 mor_v6",
        "java-8": "cow_v6 mor_v6",
        "parka-9": OLD_VERSIONS,
        "java-9": OLD_VERSIONS,
    },
    default="java-9:mor_v6",
)
def test_java_carries_on_after_an_upgrade(table, sparks, route):
    writer, version = route.split("-")
    table.upserts(writer, 1, 2, 3, 4)
    last = table.upserts(writer, 1, 4)
    upgrade(table, sparks, int(version))
    assert_same(table.hudi.snapshot(as_of=last), table.rows_after[last])
    table.check_and_carry_on(CLEAN)
    assert table.files.version() == int(version)


@cases("archiver", {"parka": "cow_v6 mor_v6 mor_v8", "java": "cow_v6 mor_v6"})
def test_an_upgrade_keeps_the_history(table, sparks, archiver):
    """The archive, a clean, a rollback, a clustering, a savepoint and a pending compaction."""
    writes = [table.parka_upserts(1, 2, 3, 4)]
    for _ in range(4):
        writes.append(table.parka_upserts(1))
        table.serve("compact")
    if archiver == "java":
        writes.append(table.java_upserts(1, options=CLEAN))
    else:
        writes.append(table.parka_upserts(1, flags=configured(SHORT_HISTORY)))
    assert writes[0] not in table.active()
    table.parka_upserts(3)
    table.serve("rollback")
    table.expect(table.rows_after[writes[-1]])
    table.serve("cluster", "--sort-by", "id")
    saved = table.parka_upserts(4)
    table.serve("savepoint")
    table.serve("compact", "--schedule")

    upgrade(table, sparks, 9)
    assert set(writes) <= {*table.java_reads_archive(), *table.active()}
    assert table.call("show_savepoints") == [{"savepoint_time": saved}]
    table.check_and_carry_on(CLEAN)


@variants(of="cow_v6 mor_v8")
def test_a_commit_from_before_an_upgrade_can_be_undone(table, sparks):
    kept = table.parka_upserts(1, 2, 3, 4)
    table.parka_upserts(3, 4)
    upgrade(table, sparks, 9)
    table.serve("restore", kept)
    table.expect(table.rows_after[kept])
    table.check()

    # Whatever precedes the active timeline counts as committed.
    for _ in range(6):
        table.parka_upserts(1, flags=configured(SHORT_HISTORY))
    assert kept not in table.active()
    table.check_and_carry_on()


@variants(of="mor_v6")
def test_logs_of_version_6_cannot_be_undone_after_an_upgrade(table, sparks):
    first = table.parka_upserts(1, 2, 3, 4)
    table.parka_upserts(3, 4)
    upgrade(table, sparks, 9)
    for undo in (["rollback"], ["restore", first]):
        with pytest.raises(ParkaError, match="from before the table's upgrade"):
            table.serve(*undo)
    table.check()
