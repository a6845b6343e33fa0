"""The queries to ask of a table that Java wrote, each with the rows that Hudi gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from harness.rows import (
    COMMIT_TIME,
    PARTITION_PATH,
    RECORD_KEY,
    Row,
    assert_same,
    select,
    without_meta,
)

from recipes.recipe import JavaTable


@dataclass(frozen=True)
class Query:
    args: list[str]
    rows: list[Row]


class Answers:
    def __init__(self, table: JavaTable) -> None:
        self.table = table
        properties = table.files.properties()
        self._has_meta = properties.get("hoodie.populate.meta.fields") != "false"
        cleans = [clean.metadata() for clean in table.files.completed("clean")]
        oldest = max((clean["earliestCommitToRetain"] for clean in cleans), default="")
        self._commits = [commit for commit in table.files.commits() if commit.time >= oldest]
        self._is_whole = not oldest and not table.files.has_archive()

    def all(self) -> list[Query]:
        kinds = (self.latest, self.time_travel, self.changes, self.cdc)
        return [query for kind in kinds for query in kind()]

    def latest(self) -> Iterator[Query]:
        yield Query(["read", "TABLE"], without_meta(self._snapshot))
        if self.table.kind == "mor":
            yield Query(["read", "TABLE", "--read-optimized"], self.table.read_optimized())

    def time_travel(self) -> Iterator[Query]:
        for time, rows in self._history.items():
            if time != self.table.not_travelled_to:
                yield Query(["read", "TABLE", "--as-of", time], without_meta(rows))

    def filters(self) -> Iterator[Query]:
        """Conditions that replaced rows meet too, so that filtering too early brings them back."""
        for column, value in (("ts", 10), ("ts", 20), ("id", 1), ("id", 3)):
            rows = [row for row in without_meta(self._snapshot) if row[column] == value]
            args = ["read", "TABLE", "--where", f"{column} = {value}"]
            yield Query(args, rows)
            yield Query([*args, "--columns", "fare"], select(rows, ["fare"]))

    def changes(self) -> Iterator[Query]:
        if not self._has_meta:
            return
        for since, later in self._ranges():
            rows = without_meta([row for row in self._snapshot if row[COMMIT_TIME] in later])
            if later and not self.table.spark_pulls_wrongly:
                assert_same(self.table.changes(since), rows, f"Spark's own changes since {since}")
            yield Query(["changes", "TABLE", "--since", since], rows)

    def cdc(self) -> Iterator[Query]:
        if not self._has_meta:
            return
        columns = list(without_meta(self._snapshot)[0])
        for since, later in self._ranges():
            if self.table.last_schema_change in later:
                continue  # The snapshots on the two sides of it cannot be compared.
            if self.table.spark_answers_cdc and later:
                rows = self.table.cdc(since, columns)
            else:
                rows = [change for change in self._differences if change["ts_ms"] in later]
            yield Query(["changes", "TABLE", "--since", since, "--cdc"], rows)

    @cached_property
    def _snapshot(self) -> list[Row]:
        return self.table.snapshot(meta=True)

    @cached_property
    def _history(self) -> dict[str, list[Row]]:
        def as_of(time: str) -> list[Row]:
            is_refused = time == self.table.not_travelled_to
            time = self.table.stands_in_for.get(time, time)
            return self._snapshot if is_refused else self.table.snapshot(as_of=time, meta=True)

        return {commit.time: as_of(commit.time) for commit in self._commits}

    @cached_property
    def _differences(self) -> list[Row]:
        snapshots = [("", []), *self._history.items()]
        # Java's log compaction stamps the rows anew, though it changes none.
        restamps = {c.time for c in self._commits if c.metadata()["operationType"] == "LOG_COMPACT"}
        return [
            change
            for (_, before), (time, after) in pairwise(snapshots)
            for change in difference(before, after, time)
            if time not in restamps or change["before"] != change["after"]
        ]

    def _ranges(self) -> Iterator[tuple[str, set[str]]]:
        """Each place to pull from, with the requested times of the commits that complete later."""
        if self._is_whole:
            yield "earliest", {commit.time for commit in self._commits}
        for start in self._commits:
            yield start.completed, {c.time for c in self._commits if c.completed > start.completed}


def difference(before: list[Row], after: list[Row], time: str) -> list[Row]:
    """The changes between two snapshots with meta columns, the later being as of `time`."""
    old, new = ({(r[PARTITION_PATH], r[RECORD_KEY]): r for r in rows} for rows in (before, after))
    changes = []
    for key in sorted(old.keys() | new.keys()):
        was, now = (without_meta([rows[key]])[0] if key in rows else None for rows in (old, new))
        stamps = [rows[key][COMMIT_TIME] for rows in (old, new) if key in rows]
        # As in Hudi's own CDC, a row that is written again with the same values is an update.
        if was != now or stamps[0] != stamps[1]:
            op = "i" if was is None else "d" if now is None else "u"
            # A late log first shows in the snapshot of a later instant than its own. A row that
            # loses, yet fills a column in, leaves the winner's commit time as it was.
            changed = stamps[1] if op == "u" and stamps[0] != stamps[1] else time
            changes.append({"op": op, "ts_ms": changed, "before": was, "after": now})
    return changes
