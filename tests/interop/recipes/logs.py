"""Kinds of log block and of base file."""

from harness.files import BlockType, Header, overwrite
from harness.hudi import NO_TOP_UP
from harness.trips import batch, trips

from recipes.recipe import JavaTable, recipe

PARQUET_BLOCKS = {"hoodie.logfile.data.block.format": "parquet"}
ORC = {"hoodie.table.base.file.format": "ORC", "hoodie.base.file.format": "ORC"}


def has_header(table: JavaTable, header: Header) -> bool:
    return any(header in block.headers for block in table.files.blocks())


@recipe("mor_v9 mor_v6", also="mor_v8 mor_v6new")
def log_blocks(table: JavaTable) -> None:
    """Avro, Parquet and delete blocks in one slice; from version 8, some with positions."""
    table.insert(trips(10, 1, 2, 3, 4, 5, 6, 7))
    table.upsert(trips(20, 7, 1, 2))
    table.upsert(batch(trips(30, 5, 1), trips(30, 4, rider=None)), PARQUET_BLOCKS)
    table.delete(trips(40, 2, 3))
    table.upsert(trips(50, 3, 7), {"hoodie.write.record.positions": "false"})
    types = {block.type for block in table.files.blocks()}
    assert types == {BlockType.AVRO, BlockType.PARQUET, BlockType.DELETE}
    assert has_header(table, Header.POSITIONS) == (table.version >= 8)


@recipe("mor_v6", also="mor_v6new mor_v8 mor_v9")
def corrupt_blocks(table: JavaTable) -> None:
    """Half a block after a committed one, and the torn log of a write that was rolled back.
    Version 6 keeps that log, and cancels it with a rollback block."""
    table.insert(trips(10, 1, 3, 5, 7))
    table.upsert(trips(20, 1))
    (committed,) = table.files.logs()
    table.fail_upsert(trips(90, 1, 3))
    (failed,) = set(table.files.logs()) - {committed}
    block = failed.read_bytes()
    overwrite(failed, block + block[: len(block) // 2])
    table.upsert(trips(30, 5))
    overwrite(committed, committed.read_bytes() + block[: len(block) // 2])
    assert table.files.completed("rollback")
    assert failed.exists() == (table.version == 6)


@recipe("mor_v9", also="mor_v8")
def partial_updates(table: JavaTable) -> None:
    """Partial blocks with different columns, one of them late, between whole rows and a delete."""

    def merge(columns: str, source) -> None:
        assignments = ", ".join(f"t.{column} = s.{column}" for column in columns.split())
        table.sql(
            "merge into TABLE_NAME t using source s on t.id = s.id"
            f" when matched then update set {assignments}",
            source=source,
        )

    table.insert(trips(10, 1, 2, 3, 4, 5))
    merge("ts rider", batch(trips(30, 1, 2), trips(30, 3, rider=None)))
    merge("ts fare", batch(trips(40, 1, 5), trips(20, 2), trips(5, 4)))
    table.upsert(trips(50, 3))
    table.delete(trips(60, 5))
    assert has_header(table, Header.PARTIAL)
    table.spark_pulls_wrongly = True


@recipe("mor_v9", also="mor_v8 mor_v6")
def log_compaction(table: JavaTable) -> None:
    """A block that stands in for earlier ones, with a later block after it."""
    table.options |= {"hoodie.optimized.log.blocks.scan.enable": "true"}
    compact_logs = {
        "hoodie.log.compaction.enable": "true",
        "hoodie.log.compaction.inline": "true",
        "hoodie.log.compaction.blocks.threshold": "2",
    }
    table.insert(trips(10, 1, 3, 5, 7))
    table.upsert(trips(20, 1, 3))
    table.delete(trips(30, 5))
    table.upsert(trips(40, 1), compact_logs)
    table.upsert(trips(50, 3))
    assert has_header(table, Header.COMPACTED_INSTANTS)


@recipe("mor_v9", also="mor_v8 mor_v6")
def log_only_groups(table: JavaTable) -> None:
    """File groups that have logs and no base file."""
    non_blocking_buckets = {
        "hoodie.index.type": "BUCKET",
        "hoodie.bucket.index.num.buckets": "2",
        "hoodie.table.type": "MERGE_ON_READ",
        "hoodie.write.concurrency.mode": "NON_BLOCKING_CONCURRENCY_CONTROL",
        "hoodie.write.lock.provider": "org.apache.hudi.client.transaction.lock."
        "InProcessLockProvider",
    }
    # The in-memory index is shared by all tables of a process, so no other recipe may use it.
    in_memory = {"hoodie.index.type": "INMEMORY"}
    table.options |= in_memory if table.version == 6 else non_blocking_buckets
    table.upsert(trips(10, 1, 2, 3, 4, 11))
    table.upsert(trips(20, 1, 2, 5))
    table.delete(trips(30, 2, 3))
    assert not table.files.base_files()


# Hudi 0.15.0 cannot update its own ORC files on this Spark.
@recipe("mor_v9", also="cow_v9 cow_v8 mor_v8 cow_v6new mor_v6new")
def orc(table: JavaTable) -> None:
    """ORC base files."""
    table.options |= NO_TOP_UP | ORC
    table.insert(trips(10, 1, 2, 3, 4))
    table.upsert(trips(20, 1, 2, 5))
    table.delete(trips(30, 3))
    assert table.files.data_files("*.orc")
    assert not table.files.base_files()
