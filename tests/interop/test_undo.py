"""Rollbacks of commits, savepoints, restores and erasure."""

import pyarrow.parquet as pq
import pytest
from harness.files import BlockType
from harness.hudi import CLEAN
from harness.parka import configured
from harness.rows import assert_same
from harness.services import SHORT_HISTORY, SharedTable
from harness.variants import EVERY, MERGE_ON_READ, cases, variants

ONE_VERSION = {"clean_policy": "KEEP_LATEST_FILE_VERSIONS", "file_versions_retained": 1}


@pytest.fixture
def table(parka, hudi) -> SharedTable:
    table = SharedTable(parka, hudi)
    table.parka_upserts(1, 2, 3, 4, 5, 6)
    table.parka_upserts(1, 2)
    return table


def supersede_files(table: SharedTable) -> None:
    for _ in range(3):
        table.parka_upserts(3, 4)
        table.serve("compact")


def assert_undone_to(table: SharedTable, instant: str) -> None:
    assert table.active()[-1] == instant
    table.expect(table.rows_after[instant])
    table.check_and_carry_on()


@cases("writer", {"parka": EVERY, "java": EVERY}, default="java:mor_v6")
def test_parka_rolls_back_a_commit(table, writer):
    kept = table.active()[-1]
    undone = table.upserts(writer, 3, 4, 7)
    table.serve("rollback", *([undone] if writer == "java" else []))
    assert not table.files.named_after(undone)
    (shown,) = table.call("show_rollbacks")
    assert shown["rollback_instant"] == undone
    assert_undone_to(table, kept)


@variants(of=MERGE_ON_READ)
def test_a_rollback_takes_a_later_compaction_with_it(table):
    kept = table.active()[-1]
    table.parka_upserts(3, 4)
    table.hudi.compact()
    table.serve("rollback")
    assert_undone_to(table, kept)


@variants(of="mor_v6 cow_v9 mor_v9")
def test_java_rolls_back_parkas_commit(table):
    kept = table.active()[-1]
    table.call("rollback_to_instant", instant_time=table.parka_upserts(3, 4))
    assert_undone_to(table, kept)


@variants("mor_v9")
def test_java_honours_and_uses_parkas_savepoint(table):
    saved = table.active()[-1]
    table.serve("savepoint")
    supersede_files(table)
    before = table.files.data_files()
    table.call("run_clean", **ONE_VERSION)
    assert len(table.files.data_files()) < len(before)

    table.call("rollback_to_savepoint", instant_time=saved)
    assert_undone_to(table, saved)


@variants("cow_v6")
def test_parka_honours_uses_and_deletes_javas_savepoint(table):
    saved = table.active()[-1]
    table.call("create_savepoint", commit_time=saved)
    supersede_files(table)
    assert table.serve("clean", "--keep-commits", "1")
    assert_same(table.parka.read("--as-of", saved), table.rows_after[saved])

    table.serve("restore", saved)
    table.serve("savepoint", saved, "--delete")
    assert not table.call("show_savepoints")
    assert_undone_to(table, saved)


@variants(of="mor_v6 cow_v9")
def test_java_deletes_parkas_savepoint(table):
    saved = table.active()[0]
    table.serve("savepoint", saved)
    assert table.call("show_savepoints") == [{"savepoint_time": saved}]
    supersede_files(table)
    table.serve("clean", "--keep-versions", "1")
    assert table.files.named_after(saved)

    table.call("delete_savepoint", instant_time=saved)
    table.serve("clean", "--keep-versions", "1")
    assert not table.files.named_after(saved)
    table.check()


@cases(
    "past",
    {
        "writes": EVERY,
        "compaction": MERGE_ON_READ,
        "plan": MERGE_ON_READ,
        "clustering": "cow_v6 mor_v6 cow_v8 mor_v9",
        "archive": EVERY,
    },
    default="archive:mor_v9",
)
def test_parka_restores(table, past):
    kept = table.active()[-1]
    table.java_upserts(2, 3, 7)
    table.parka_deletes(5)
    if past == "compaction":
        assert table.serve("compact")
    elif past == "plan":
        assert table.serve("compact", "--schedule")
    elif past == "clustering":
        assert table.serve("cluster", "--sort-by", "id")
    elif past == "archive":
        archive_only = configured(SHORT_HISTORY | {"hoodie.clean.automatic": "false"})
        for _ in range(6):
            table.parka_upserts(4, flags=archive_only)
        assert kept not in table.active()
    table.parka_upserts(4, 6)

    table.serve("restore", kept)
    assert table.files.completed("restore")
    assert_undone_to(table, kept)


@variants(of="mor_v6 cow_v9 mor_v9")
def test_undone_rows_stay_away_once_java_has_archived(table):
    """Java takes whatever precedes the active timeline for committed. Lima is left alone."""
    kept = table.active()[-1]
    table.parka_upserts(2, 4)
    table.parka_upserts(4, 6)
    table.serve("rollback")
    table.serve("restore", kept)
    table.expect(table.rows_after[kept])
    only_oslo = configured({"hoodie.compaction.logfile.num.threshold": "1"})
    for _ in range(5):
        table.parka_upserts(1, flags=only_oslo)
    table.java_upserts(1, options=CLEAN)
    assert kept not in table.active()
    table.check()


def stored_ids(table: SharedTable) -> set[int]:
    """The ids in all data files, current or not."""
    bases = [pq.ParquetFile(file).read(["id"])["id"] for file in table.files.base_files()]
    blocks = [block for block in table.files.blocks() if block.type == BlockType.AVRO]
    logged = {record["id"] for block in blocks for record in block.records()}
    return logged | {value for column in bases for value in column.to_pylist()}


@variants("mor_v9")
def test_java_carries_on_after_an_erasure(table, tmp_path):
    table.java_upserts(3, 4)
    table.serve("cluster", "--sort-by", "id")
    table.parka_upserts(3, 4)
    keys = tmp_path / "keys.csv"
    keys.write_text("id\n3\n")
    table.serve("erase", str(keys))
    assert stored_ids(table) == {1, 2, 4, 5, 6}
    table.expect([row for row in table.model.rows() if row["id"] != 3])
    table.check_and_carry_on(CLEAN)
