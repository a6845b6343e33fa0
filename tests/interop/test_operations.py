"""The operations beyond upsert: Java reads what each leaves, and finds every key again."""

from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
from harness import hudi as java
from harness.checks import assert_both_read, assert_java_updates, assert_parka_updates
from harness.rows import RECORD_KEY, assert_same, plain
from harness.trips import batch, trips, with_columns
from harness.variants import variants


def last_operation(parka) -> tuple[str, str]:
    commit = parka.files.commits()[-1]
    return commit.action, commit.metadata()["operationType"]


@variants("cow_v9")
def test_bulk_insert_and_insert_without_duplicates(parka, hudi):
    parka.insert(trips(10, 3, 10, 1, 2, 5), "--bulk", "--sort-by", "fare", *parka.definition())
    assert last_operation(parka)[1] == "BULK_INSERT"
    stored = [pq.ParquetFile(file).read()["id"].to_pylist() for file in parka.files.base_files()]
    assert stored == [[2, 10], [1, 3, 5]]
    parka.insert(trips(10, 4), "--bulk")
    assert len(parka.files.base_files()) == 3

    write = parka.insert(trips(20, 1, 4, 7), "--drop-duplicates")
    assert (write.inserted, write.updated) == (1, 0)
    assert_both_read(parka, hudi, batch(trips(10, 1, 2, 3, 4, 5, 10), trips(20, 7)))
    assert_java_updates(parka, hudi, trips(30, 1, 2, 3, 4, 5, 7, 10))


@variants("mor_v9")
def test_overwrite_and_delete_partitions(parka, hudi):
    parka.start(batch(trips(20, 1, 2, 3, 4), trips(20, 5, city="pune"), trips(20, 6, city="pisa")))
    parka.upsert(batch(trips(30, 1, 2), trips(30, 5, city="pune")))
    since = parka.files.commits()[-1].completed
    parka.write("overwrite", trips(10, 1, 7))
    assert last_operation(parka) == ("replacecommit", "INSERT_OVERWRITE")
    parka.commit("delete", "--partition", "p*")
    assert last_operation(parka) == ("replacecommit", "DELETE_PARTITION")
    assert_both_read(parka, hudi, batch(trips(10, 1, 7), trips(30, 2), trips(20, 4)))
    assert_same(hudi.changes(since), trips(10, 1, 7), "incremental query")
    assert_java_updates(parka, hudi, batch(trips(40, 1, 2, 3, 4, 7), trips(5, 5, city="pune")))


@variants("cow_v8")
def test_overwrite_of_the_table(parka, hudi):
    parka.start(trips(20, 1, 2, 3))
    parka.upsert(trips(30, 1, 2))
    parka.write("overwrite", trips(10, 1, 5), "--all")
    assert last_operation(parka) == ("replacecommit", "INSERT_OVERWRITE_TABLE")
    assert_both_read(parka, hudi, trips(10, 1, 5))
    assert_java_updates(parka, hudi, trips(15, 1, 2, 5))


@variants("mor_v9")
def test_update_and_delete_by_condition(parka, hudi):
    parka.start(trips(10, 1, 2, 3, 4, 5, 6))
    parka.upsert(trips(20, 1, 4))
    assert parka.commit("delete", "--where", "id = 2 or rider = 'r1-20'").deleted == 2
    sets = ("--set", "fare=id * 2", "--set", "rider=null")
    assert parka.commit("update", *sets, "--where", "id in (3, 4)").updated == 2
    # An update takes effect even if it lowers the ordering value.
    parka.commit("update", "--set", "ts=1", "--where", "id = 5")
    expected = batch(
        trips(10, 3, fare=6.0, rider=None),
        trips(20, 4, fare=8.0, rider=None),
        with_columns(trips(10, 5), ts=1),
        trips(10, 6),
    )
    assert_both_read(parka, hudi, expected)
    assert_java_updates(parka, hudi, trips(30, 1, 2, 3, 4, 5, 6))


@variants()
def test_parka_follows_javas_operations(parka, hudi):
    hudi.options |= java.new_table(parka.kind)
    hudi.write("bulk_insert", batch(trips(20, 1, 2, 3, 4), trips(20, 5, city="pune")))
    hudi.write("insert_overwrite", trips(10, 1, 7))
    hudi.write("delete_partition", trips(0, 5, city="pune"))
    write = parka.upsert(batch(trips(30, 1, 2, 3, 4, 7), trips(5, 5, city="pune")))
    assert (write.inserted, write.updated) == (2, 4)
    assert_both_read(parka, hudi, batch(trips(30, 1, 2, 3, 4, 7), trips(5, 5, city="pune")))

    hudi.write("insert_overwrite_table", trips(10, 1, 9))
    assert_parka_updates(parka, hudi, trips(15, 1, 9))


@variants("mor_v9")
def test_table_without_keys(parka, hudi):
    parka.insert(trips(10, 1, 1, 2, 3), *parka.definition(key="", order_by=""))
    parka.insert(trips(10, 1, 4))
    parka.commit("delete", "--where", "id = 3")
    parka.commit("update", "--set", "rider='new'", "--where", "id = 2")
    hudi.insert(trips(10, 1, 5))
    hudi.sql("delete from TABLE_NAME where id = 4")
    assert_both_read(parka, hudi, batch(trips(10, 1, 1, 1, 1, 5), trips(10, 2, rider="new")))
    assert len({row[RECORD_KEY] for row in hudi.snapshot(meta=True)}) == 6


@variants()
def test_javas_table_without_keys(parka, hudi):
    hudi.insert(trips(10, 1, 1, 2, 3), java.new_table(parka.kind, key="", order_by=""))
    parka.insert(trips(10, 1, 4))
    parka.commit("delete", "--where", "id = 3")
    parka.commit("update", "--set", "rider='new'", "--where", "id = 1")
    assert_both_read(parka, hudi, batch(trips(10, 1, 1, 1, rider="new"), trips(10, 2, 4)))


@variants("cow_v9")
def test_import_of_hive_partitions(parka, hudi, tmp_path):
    def rows(ts: int) -> pa.Table:
        cities = pa.array(["lima", "lima", "são paulo", None])
        days = pa.array([date(2024, 2, 28), *[date(2024, 2, 29)] * 3])
        return trips(ts, 1, 2, 3, 4, city=cities, day=days)

    source = tmp_path / "source"
    for row in plain(rows(10)):
        folder = source / f"city={row['city'] or '__HIVE_DEFAULT_PARTITION__'}/day={row['day']}"
        folder.mkdir(parents=True)
        pq.write_table(trips(10, row["id"]).drop_columns("city"), folder / "part-0.parquet")
    parka.commit("import", str(source), *parka.definition(partition_by=""))

    imported = {file.parent.relative_to(parka.path) for file in parka.files.base_files()}
    assert imported == {file.parent.relative_to(source) for file in source.rglob("*.parquet")}
    assert_both_read(parka, hudi, rows(10))
    assert_java_updates(parka, hudi, rows(20))
