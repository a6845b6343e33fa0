"""Each engine carries on after the clustering of the other, and runs the plans of the other."""

import pyarrow.parquet as pq
import pytest
from harness.checks import matrix
from harness.parka import NO_SERVICES, NO_TOP_UP, ParkaError
from harness.rows import COMMIT_TIME, assert_same, select
from harness.services import SharedTable
from harness.spark import JavaError
from harness.variants import EVERY, cases, variants


@pytest.fixture
def table(parka, hudi) -> SharedTable:
    """Two file groups in each partition, with their ids out of order, updates and a delete."""
    table = SharedTable(parka, hudi)
    table.parka_upserts(8, 7, 2, 1)
    table.parka_upserts(6, 5, 4, 3, 9, flags=[*NO_SERVICES, *NO_TOP_UP])
    table.parka_upserts(1, 4)
    table.parka_deletes(9)
    return table


def clustered_ids(table: SharedTable, instant: str) -> list[list[int]]:
    """The ids in each file of a clustering, which must have replaced four groups with two."""
    (clustering,) = table.files.completed("replacecommit")
    assert clustering.time == instant
    replaced = clustering.metadata()["partitionToReplaceFileIds"]
    assert {city: len(groups) for city, groups in replaced.items()} == {"lima": 2, "oslo": 2}
    files = table.files.named_after(instant)
    assert len(files) == 2
    return [pq.ParquetFile(file).read(["id"])["id"].to_pylist() for file in files]


@variants("mor_v9")
def test_java_carries_on_after_parka_clusters(table):
    stamps = select(table.hudi.snapshot(meta=True), ["id", COMMIT_TIME])
    (clustering,) = table.serve("cluster", "--sort-by", "id")
    assert clustered_ids(table, clustering["instant"]) == [[2, 4, 6, 8], [1, 3, 5, 7]]
    assert_same(select(table.hudi.snapshot(meta=True), ["id", COMMIT_TIME]), stamps)
    table.check_and_carry_on()


@cases(
    "layout",
    {
        "none": "cow_v6 mor_v9",
        "linear": EVERY,
        "zorder": "mor_v6 cow_v9",
        "hilbert": "cow_v6 mor_v8",
    },
    default="linear:cow_v9",
)
def test_java_runs_parkas_plan(table, layout):
    order = [] if layout == "none" else ["--sort-by", "id,fare", "--layout", layout]
    (plan,) = table.serve("cluster", "--schedule", *order)
    table.hudi.cluster("execute")
    ids = clustered_ids(table, plan["instant"])
    if layout == "linear":
        assert ids == [[2, 4, 6, 8], [1, 3, 5, 7]]
    table.parka_upserts(1, 2)
    table.check()


@variants("mor_v6")
def test_parka_runs_javas_plan(table):
    table.call("run_clustering", op="schedule", order="id")
    (instant,) = table.files.pending()
    table.serve("cluster", "--run")
    assert clustered_ids(table, instant) == [[2, 4, 6, 8], [1, 3, 5, 7]]
    table.check_and_carry_on()


@variants(of="cow_v9")
@matrix("layout", ["zorder", "hilbert"], default="")
def test_java_carries_on_after_a_curve(table, layout):
    (clustering,) = table.serve("cluster", "--sort-by", "id,fare", "--layout", layout)
    clustered_ids(table, clustering["instant"])
    table.check_and_carry_on()


@variants("cow_v6")
def test_a_parka_write_cancels_parkas_plan(table):
    (plan,) = table.serve("cluster", "--schedule")
    table.parka_upserts(3)
    (rollback,) = table.files.completed("rollback")
    assert rollback.metadata()["commitsRollback"] == [plan["instant"]]
    assert not table.files.pending()
    assert not table.serve("cluster", "--run")
    table.check_and_carry_on()


@variants(of="mor_v6 cow_v9")
def test_java_refuses_to_write_under_parkas_plan(table):
    (plan,) = table.serve("cluster", "--schedule")
    with pytest.raises(JavaError, match="HoodieClusteringUpdateException"):
        table.java_upserts(3)
    table.serve("cluster", "--run")
    clustered_ids(table, plan["instant"])
    table.check_and_carry_on()


@variants(of="mor_v6 cow_v9")
def test_parka_refuses_to_write_under_javas_plan(table):
    table.hudi.cluster("schedule")
    with pytest.raises(ParkaError, match="awaits clustering that Java has planned"):
        table.parka_upserts(3)
    table.hudi.cluster("execute")
    table.parka_upserts(3)
    table.check()
