"""Random writes by Parka, then Java's on the same table, checked against a model."""

import random
from collections import Counter

import pyarrow as pa
import pytest
from harness.checks import assert_both_read, table_types
from harness.hudi import CLEAN
from harness.model import Model
from harness.parka import NO_TOP_UP, Parka, Write
from harness.rows import assert_same
from harness.samples import DECIMALS, LISTS, sampled
from harness.trips import trips, with_columns

REINSERTED = 1


def rows_at(ts: int, *ids: int) -> pa.Table:
    return sampled(DECIMALS | LISTS, ts, *ids)


class Writer:
    """Makes each write to both Parka and the model."""

    def __init__(self, parka: Parka, kind: str) -> None:
        self.parka, self.model = parka, Model()
        rows = rows_at(30, *range(20))
        self.writes: list[Write] = [parka.create(kind, rows)]
        self.model.upsert(rows)

    def write(self, operation: str, rows: pa.Table, *flags: str) -> None:
        write = self.parka.write(operation, rows, *flags)
        self.writes.append(write)
        expected = self.model.delete(rows) if operation == "delete" else self.model.upsert(rows)
        counts = Counter(inserted=write.inserted, updated=write.updated, deleted=write.deleted)
        assert counts == expected
        assert_same(self.parka.read(), self.model.rows(), f"after write {len(self.writes)}")

    def write_at_random(self, dice: random.Random, operation: str) -> None:
        step = len(self.writes)
        flags = dice.choice([(), NO_TOP_UP])
        if operation == "insert":
            self.write(operation, rows_at(30, *range(step * 100, step * 100 + 3)), *flags)
            return
        # Few ids and ordering values give ties, late rows and repeats. One row always takes effect.
        live = dice.choice([row for row in self.model.rows() if row["id"] != REINSERTED])
        ids = dice.choices(range(2, 24) if dice.random() < 0.7 else self.model.ids()[2:], k=8)
        parts = [rows_at(dice.randrange(10, 60, 10), n) for n in ids]
        rows = pa.concat_tables([*parts, rows_at(live["ts"], live["id"])])
        rows = with_columns(rows, rider=pa.array([f"{step}.{n}" for n in range(len(rows))]))
        if operation == "delete":
            rows = rows[-4:].select(dice.choice([["id", "city", "ts"], ["id", "ts"], ["id"]]))
        self.write(operation, rows, *flags)


@table_types()
@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.full) for n in (2, 3))])
def test_parka_and_java_take_turns(parka, hudi, kind, seed):
    dice = random.Random(seed)
    writer = Writer(parka, kind)
    model = writer.model
    writer.write("delete", pa.table({"id": [REINSERTED]}))
    for operation in dice.sample(["insert", "upsert", "delete"], 7, counts=[1, 4, 2]):
        writer.write_at_random(dice, operation)
    writer.write("upsert", rows_at(10, REINSERTED))

    assert_same(hudi.snapshot(), model.rows(), "Spark's snapshot")
    assert_same(parka.changes("earliest"), model.rows(), "Parka's changes from the start")
    for index, write in enumerate(writer.writes):
        then, later = model.as_of(index), model.changed_after(index)
        assert_same(parka.read("--as-of", write.instant), then, f"Parka as of write {index}")
        assert_same(hudi.snapshot(as_of=write.instant), then, f"Spark as of write {index}")
        assert_same(parka.changes(write.completed), later, f"Parka since write {index}")
        assert_same(hudi.changes(write.completed), later, f"Spark since write {index}")
    assert_same(parka.read("--read-optimized"), hudi.read_optimized(), "base files")

    from_java = rows_at(70, REINSERTED, *model.ids()[::3], 5000)
    hudi.upsert(from_java)
    model.upsert(from_java)
    assert_both_read(parka, hudi, model.rows())
    if kind == "mor":
        hudi.compact()
        assert_same(parka.read("--read-optimized"), model.rows(), "after compaction")
    pulled = parka.changes(writer.writes[-1].completed)
    assert_same(pulled, model.changed_after(len(writer.writes) - 1), "Java's changes")

    writer.write("upsert", rows_at(80, *model.ids()[::2], 5001))
    writer.write("delete", pa.table({"id": [5000]}))
    assert_both_read(parka, hudi, model.rows())


@table_types(default="cow")
def test_java_cleans_and_archives_parkas_commits(parka, hudi, kind):
    writer = Writer(parka, kind)
    for ts in (40, 50, 60, 70, 80):
        writer.write("upsert", rows_at(ts, 1, ts + 1))
    writer.write("upsert", rows_at(85, 2))
    if kind == "mor":
        hudi.compact()
    hudi.upsert(rows_at(90, 3), CLEAN)
    writer.model.upsert(rows_at(90, 3))
    assert hudi.files.completed("clean")
    assert hudi.files.has_archive()

    writer.write("upsert", rows_at(100, 2, 3))
    assert_both_read(parka, hudi, writer.model.rows())


@table_types(default="mor")
def test_rows_marked_as_deleted(parka, hudi, kind):
    def rows(ts: int, *ids: int, deleted: bool | None = False) -> pa.Table:
        return trips(ts, *ids, _hoodie_is_deleted=pa.scalar(deleted, pa.bool_()))

    parka.create(kind, rows(20, 1, 3, 5, 7))
    marked = [rows(10, 1, deleted=True), rows(30, 3, 9, deleted=True), rows(30, 5, deleted=None)]
    parka.upsert(pa.concat_tables(marked))
    assert_both_read(parka, hudi, pa.concat_tables([rows(20, 1, 7), marked[-1]]))
