"""Questions about history that Java has cleaned or archived get a whole answer, or none."""

import pytest
from harness.checks import matrix
from harness.hudi import ARCHIVE, CLEAN
from harness.parka import ParkaError
from harness.rows import COMMIT_TIME, assert_same, without_meta
from harness.trips import trips
from recipes import JavaTable
from recipes.answers import difference


def write_history(table: JavaTable, service: dict[str, str]) -> tuple[list, list]:
    """Returns the commits and the snapshot after each, as they were before the service ran."""
    commits, snapshots = [], []
    batches = [trips(10, 1, 2, 3), *(trips(ts, 1) for ts in (20, 30, 40, 50)), trips(60, 3)]
    for rows in batches:
        if table.kind == "mor" and len(commits) in (2, 4):
            table.compact()
        table.upsert(rows, service if rows is batches[-1] else {})
        commits.append(table.files.commits()[-1])
        snapshots.append(table.snapshot(meta=True))
    assert table.files.has_archive()
    return commits, snapshots


def questions(commits: list, snapshots: list):
    """Arguments of `parka`, the rows they should give, and the first commit they concern."""
    for index, commit in enumerate(commits):
        yield ["read", "TABLE", "--as-of", commit.time], without_meta(snapshots[index]), commit
        since = commits[index - 1].completed if index else "earliest"
        pull = ["changes", "TABLE", "--since", since]
        later = [row for row in snapshots[-1] if row[COMMIT_TIME] >= commit.time]
        yield pull, without_meta(later), commit
        pull = [*pull, "--until", commit.completed]
        own = [row for row in snapshots[index] if row[COMMIT_TIME] == commit.time]
        yield pull, without_meta(own), commit
        before = snapshots[index - 1] if index else []
        yield [*pull, "--cdc"], difference(before, snapshots[index], commit.time), commit


@matrix("variant", ["cow_v9", "mor_v9", "cow_v6", "mor_v6"], default="cow_v9")
@pytest.mark.parametrize(
    "service", [CLEAN, pytest.param(ARCHIVE, marks=pytest.mark.full)], ids=["cleaned", "archived"]
)
def test_lost_history_is_refused_by_name(variant, service, sparks, parka):
    table = JavaTable(sparks, parka.path, variant)
    commits, snapshots = write_history(table, service)
    times = {commit.time for commit in commits + table.files.commits()}
    for args, rows, commit in questions(commits, snapshots):
        try:
            assert_same(parka.query(*args), rows, " ".join(parka.command(*args)))
        except ParkaError as error:
            refusal = str(error)
        else:
            continue
        assert commit != commits[-1], refusal
        named = [time for time in times if time in refusal and time not in args]
        assert named, f"no commit is named in: {refusal}"
        parka.read("--as-of", max(named))
