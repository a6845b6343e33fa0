"""Timelines: failed, late and replaced writes, table services and upgrades."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from harness.files import instant_time, overwrite
from harness.hudi import ARCHIVE, CLEAN, NO_TOP_UP
from harness.trips import trips

from recipes.recipe import JavaTable, recipe

# With automatic cleaning off, this leaves other writers' pending instants alone.
NO_ROLLBACK = {
    "hoodie.cleaner.policy.failed.writes": "LAZY",
    "hoodie.clean.failed.writes.policy": "LAZY",
}


def withdraw_last_commit(table: JavaTable) -> bytes:
    """Removes the completed file, which leaves the instant inflight with all its data written."""
    file = table.files.commits()[-1].file
    content = file.read_bytes()
    file.with_name(f".{file.name}.crc").unlink()
    file.unlink()
    return content


@contextmanager
def last_commit_delayed(table: JavaTable) -> Iterator[None]:
    """Makes the last commit complete only after those that the body writes."""
    commit = table.files.commits()[-1]
    content = withdraw_last_commit(table)
    table.options |= NO_ROLLBACK
    yield
    time.sleep(0.02)  # File times are coarser than a millisecond.
    name = commit.file.name.replace(f"_{commit.completed}", f"_{instant_time(time.time_ns())}")
    commit.file.with_name(name).write_bytes(content)


@recipe("mor_v9", also="cow_v9 mor_v8 cow_v8 mor_v6 cow_v6")
def failed_writes(table: JavaTable) -> None:
    """A write that was rolled back, and one still pending beneath a later commit."""
    table.options |= NO_TOP_UP
    table.insert(trips(10, 1, 2, 3, 4))
    table.fail_upsert(trips(90, 1, 2, 5))
    table.upsert(trips(20, 1, 4))
    table.fail_upsert(trips(91, 1, 2, 6))
    table.upsert(trips(30, 3), NO_ROLLBACK)
    table.spark_pulls_wrongly = table.version == 6  # It refuses to pull past a pending write.
    table.not_travelled_to = table.files.commits()[-1].time
    assert table.files.completed("rollback")
    assert table.files.pending()


@recipe("mor_v9", also="cow_v9 mor_v8 cow_v8 mor_v6 cow_v6")
def late_commit(table: JavaTable) -> None:
    """A commit that starts before another and completes after it."""
    table.insert(trips(10, 1, 2, 3, 4))
    table.upsert(trips(20, 1))
    with last_commit_delayed(table):
        table.upsert(trips(30, 2))
    table.upsert(trips(40, 3))
    table.spark_pulls_wrongly = table.version == 6  # It goes by requested time.


@recipe(also="mor_v9 mor_v8")
def late_log(table: JavaTable) -> None:
    """A log that starts before a compaction and completes after it, so joins the new slice."""
    table.insert(trips(10, 1, 3, 5, 7))
    table.upsert(trips(20, 1))
    table.upsert(trips(30, 3))
    with last_commit_delayed(table):
        table.compact()
    late, compaction = sorted(commit.time for commit in table.files.commits())[-2:]
    table.stands_in_for[late] = compaction
    table.upsert(trips(40, 5))


@recipe("mor_v9", also="mor_v8 mor_v6 mor_v6new")
def pending_compaction(table: JavaTable) -> None:
    """A compaction, then one that died leaving half a base file, with logs on both sides."""
    table.insert(trips(10, 1, 2, 3, 4, 5))
    table.upsert(trips(20, 1, 2))
    table.compact()
    table.upsert(trips(30, 2, 3, 5))
    table.compact()
    withdraw_last_commit(table)
    (pending,) = table.files.pending()
    torn = table.files.named_after(pending)[0]
    overwrite(torn, torn.read_bytes()[:500])
    table.upsert(trips(40, 3, 4))
    table.delete(trips(50, 5))
    assert table.files.pending() == [pending]


@recipe("cow_v9", also="mor_v9 cow_v8 mor_v8 cow_v6 mor_v6")
def clustering(table: JavaTable) -> None:
    """A clustering, then one that wrote its files and never completed."""
    table.options |= NO_TOP_UP
    table.insert(trips(10, 1, 2, 3))
    table.upsert(trips(20, 1, 4, 5))
    table.cluster()
    table.upsert(trips(30, 2, 6, 7))
    table.cluster()
    withdraw_last_commit(table)
    table.insert(trips(40, 8))
    assert table.files.pending()


@recipe("mor_v9", also="cow_v9 mor_v8 cow_v8 mor_v6 cow_v6")
def overwrites(table: JavaTable) -> None:
    """Replace commits: of the whole table, of one partition, and dropping a partition."""
    table.insert(trips(10, 1, 2))
    table.write("insert_overwrite_table", trips(20, 3, 4, 5, 6))
    table.upsert(trips(30, 3, 4))
    table.write("insert_overwrite", trips(40, 7, 9))
    table.write("delete_partition", trips(50, 4))
    assert len(table.files.completed("replacecommit")) == 3


@recipe("mor_v9 mor_v6", also="mor_v8")
def archived(table: JavaTable) -> None:
    """An archived timeline. Live base files and a live log belong to archived commits."""
    table.insert(trips(10, 1, 2, 3, 4))
    table.upsert(trips(20, 1, 2))
    table.upsert(trips(30, 3))
    # Java archives nothing after the last compaction, so this one must leave Lima's log alone.
    table.options |= {
        "hoodie.compaction.strategy": "org.apache.hudi.table.action.compact.strategy."
        "LogFileNumBasedCompactionStrategy",
        "hoodie.compaction.logfile.num.threshold": "2",
    }
    table.compact()
    table.upsert(trips(40, 3))
    table.upsert(trips(50, 1), ARCHIVE)
    assert table.files.has_archive()
    assert len(table.files.base_files()) == 3


@recipe("cow_v9", also="cow_v8 cow_v6")
def cleaned(table: JavaTable) -> None:
    """Cleaned and archived history. One live base file belongs to an archived commit."""
    table.insert(trips(10, 1, 2, 3, 4))
    for ts in (20, 30, 40, 50):
        table.upsert(trips(ts, 1))
    table.upsert(trips(60, 3), CLEAN)
    assert table.files.completed("clean")
    assert table.files.has_archive()


@recipe("mor_v6 mor_v8", also="cow_v6 cow_v8")
def upgraded(table: JavaTable) -> None:
    """Upgraded to version 9 by Hudi 1.1.1, with files from before and after."""
    table.insert(trips(10, 1, 2, 3, 4))
    table.upsert(trips(20, 1, 2))
    table.upgrade_on_next_write(9)
    table.upsert(trips(30, 1, 3))
    table.delete(trips(40, 2))


@recipe(also="mor_v9 cow_v8 mor_v6")
def metadata_table(table: JavaTable) -> None:
    """A metadata table, as Java keeps by default."""
    table.options |= {"hoodie.metadata.enable": "true"}
    table.insert(trips(10, 1, 2, 3))
    table.upsert(trips(20, 1, 2))
    assert "files" in table.files.properties()["hoodie.table.metadata.partitions"]
