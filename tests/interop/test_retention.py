"""Cleaning, archiving and the expiry of partitions, with the engines taking turns."""

import json
import re

import pytest
from harness.files import overwrite
from harness.hudi import CLEAN
from harness.parka import configured
from harness.rows import assert_same
from harness.services import SHORT_HISTORY, SharedTable
from harness.spark import CURRENT
from harness.variants import EVERY, cases, variants

# Java archives no deltacommit after the last compaction.
INLINE = configured(
    SHORT_HISTORY
    | {"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "2"}
)


@pytest.fixture
def table(parka, hudi) -> SharedTable:
    """Trips 3 to 6 are never written again."""
    table = SharedTable(parka, hudi)
    table.parka_upserts(1, 2, 3, 4, 5, 6)
    return table


def add_versions(table: SharedTable, count: int) -> list[str]:
    """Gives each of the two file groups new base files. Returns the instants that wrote them."""
    instants = []
    for _ in range(count):
        table.parka_upserts(1, 2)
        table.serve("compact")
        instants.append(table.active()[-1])
    return instants


def base_instants(table: SharedTable) -> list[str]:
    return sorted({file.stem.rsplit("_", 1)[1] for file in table.files.base_files()})


def write_and_archive(table: SharedTable, count: int) -> list[str]:
    """Writes only to Oslo, so that Lima's files come to belong to archived commits."""
    return [table.parka_upserts(1, flags=INLINE) for _ in range(count)]


def assert_java_finds(table: SharedTable, writes: list[str]) -> None:
    """Each write is either active or archived."""
    archived = table.java_reads_archive()
    assert archived
    assert len(archived) == len(set(archived))
    assert not set(archived) & set(table.active())
    assert set(writes) <= {*archived, *table.active()}


@cases(
    "policy",
    {
        "--keep-commits=1": EVERY,
        "--keep-versions=2": "cow_v6 mor_v9",
        "--keep-hours=0": "mor_v6 cow_v9",
    },
    default="--keep-commits=1:mor_v9",
)
def test_java_cleans_after_parka(table, policy):
    versions = add_versions(table, 3)
    before = table.files.data_files()
    (clean,) = table.serve("clean", policy)
    assert base_instants(table) == versions[-1 if "hours" in policy else -2 :]
    deleted = len(before) - len(table.files.data_files())
    if table.files.version() > 6:  # Hudi 0.15.0 has no such procedure.
        (shown,) = table.call("show_cleans")
        assert (shown["clean_time"], shown["total_files_deleted"]) == (clean["instant"], deleted)
    table.check()

    add_versions(table, 3)
    table.java_upserts(1, options=CLEAN)
    assert len(table.files.completed("clean")) > 1 or table.files.has_archive()
    assert not set(base_instants(table)) & set(versions)
    table.check()


@variants(of="cow_v6 mor_v9")
def test_java_travels_to_the_commits_that_parka_kept(table):
    add_versions(table, 3)
    kept = [table.parka_upserts(1), table.parka_upserts(2)]
    assert table.serve("clean", "--keep-commits", "2")
    for instant in kept:
        assert_same(table.hudi.snapshot(as_of=instant), table.rows_after[instant])


@variants("cow_v6")
def test_parka_finishes_javas_clean(table):
    versions = add_versions(table, 4)
    saved = {file: file.read_bytes() for file in table.files.data_files()}
    table.call("run_clean", clean_policy="KEEP_LATEST_FILE_VERSIONS", file_versions_retained=1)
    (clean,) = table.files.completed("clean")
    clean.file.with_name(f".{clean.file.name}.crc").unlink()
    clean.file.unlink()
    for file, content in saved.items():
        file.write_bytes(content)

    table.serve("clean")
    assert [done.time for done in table.files.completed("clean")] == [clean.time]
    assert base_instants(table) == versions[-1:]
    table.check_and_carry_on(CLEAN)


@variants("mor_v6 cow_v9")
def test_the_engines_take_turns_to_archive(table):
    writes = [*table.active(), table.parka_upserts(2), *write_and_archive(table, 8)]
    assert writes[1] not in table.active()
    assert_java_finds(table, writes)
    table.check()

    add_versions(table, 3)
    writes += table.active()
    oldest = table.active()[0]
    writes.append(table.java_upserts(1, options=CLEAN))
    assert table.active()[0] > oldest

    writes += write_and_archive(table, 6)
    assert writes[-7] not in table.active()
    assert_java_finds(table, writes)
    table.check()


def archive_levels(table: SharedTable) -> list[int]:
    history = table.files.timeline_folder() / "history"
    manifest = history / f"manifest_{(history / '_version_').read_text()}"
    names = [file["fileName"] for file in json.loads(manifest.read_text())["files"]]
    return sorted(int(name.removesuffix(".parquet").split("_")[2]) for name in names)


@variants("cow_v9", of="mor_v8 mor_v9")
def test_each_engine_merges_the_archive_files_of_both(table):
    writes = table.active()

    def archive_until(levels: list[int]) -> None:
        for _ in range(40):
            writes.extend(write_and_archive(table, 1))
            if table.files.has_archive() and archive_levels(table) == levels:
                return
        raise AssertionError(f"the archive never had the levels {levels}")

    def archive_in_java() -> None:
        add_versions(table, 2)
        writes.append(table.java_upserts(1, options=CLEAN))

    archive_until([0])
    archive_in_java()
    assert archive_levels(table) == [0, 0]
    archive_until([1])
    assert_java_finds(table, writes)

    archive_until([0] * 9 + [1])
    archive_in_java()
    assert archive_levels(table) == [1, 1]
    archive_until([0, 1, 1])
    assert_java_finds(table, writes)
    table.check()


@variants(of="cow_v6 mor_v6 mor_v9")
def test_java_reads_every_action_that_parka_archived(table):
    writes = table.active()
    table.parka_upserts(1)
    table.serve("rollback")
    table.expect(table.rows_after[writes[0]])
    (clustering,) = table.serve("cluster", "--sort-by", "id")
    writes += [clustering["instant"], *write_and_archive(table, 10)]
    assert not table.files.completed("replacecommit", "rollback")
    assert_java_finds(table, writes)
    table.check_and_carry_on(CLEAN)


@variants("mor_v6", of="cow_v6")
def test_java_upgrades_a_table_that_parka_archived(table, sparks):
    writes = [*table.active(), table.parka_upserts(2), *write_and_archive(table, 8)]
    assert table.files.has_archive()
    table.hudi.spark = sparks[CURRENT]
    table.hudi.options |= {"hoodie.write.table.version": "9", "hoodie.write.auto.upgrade": "true"}
    table.java_upserts(1)
    assert table.files.version() == 9
    table.check()

    writes += write_and_archive(table, 6)
    assert_java_finds(table, writes)
    table.check()


@variants("cow_v9")
def test_java_writes_to_a_partition_that_parka_expired(table):
    table.parka_upserts(1, 2)
    marker = table.parka.path / "oslo/.hoodie_partition_metadata"
    overwrite(marker, re.sub(rb"commitTime=\d{4}", b"commitTime=2001", marker.read_bytes()))
    by_age = {"hoodie.partition.ttl.management.strategy.type": "KEEP_BY_CREATION_TIME"}
    (expiry,) = table.serve("maintain", "--expire-days", "30", *configured(by_age))
    assert expiry["partitions"] == ["oslo"]
    table.expect([row for row in table.model.rows() if row["city"] == "lima"])
    table.check()

    expired = table.files.data_files("oslo/*")
    add_versions(table, 3)
    table.java_upserts(1, 3, options=CLEAN)
    assert not any(file.exists() for file in expired)
    table.check()
