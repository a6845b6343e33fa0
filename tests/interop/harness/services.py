"""A table that both engines write and maintain, beside a model of the rows that it should hold."""

import json
from typing import Any

import pyarrow as pa

from harness import hudi as java
from harness.checks import assert_both_read
from harness.hudi import Hudi, Options
from harness.model import Model
from harness.parka import NO_SERVICES, Parka
from harness.rows import Row
from harness.trips import trips

Action = dict[str, Any]

# Keeps three or four commits on the active timeline, and the files of the last two.
SHORT_HISTORY = {
    "hoodie.keep.min.commits": "3",
    "hoodie.keep.max.commits": "4",
    "hoodie.clean.commits.retained": "2",
}


class SharedTable:
    """Each write has a greater ordering value than the last, and returns its instant.

    Parka's writes run no services unless they are given flags.
    """

    def __init__(self, parka: Parka, hudi: Hudi) -> None:
        self.parka = parka
        self.hudi = hudi
        self.files = parka.files
        self.is_merge_on_read = parka.kind == "mor"
        self.model = Model()
        self.rows_after: dict[str, list[Row]] = {}
        self._ts = 0

    def parka_upserts(self, *ids: int, flags: list[str] | None = None) -> str:
        is_new = not self.parka.path.exists()
        rows = self._next(ids)
        write = self.parka.start if is_new else self.parka.upsert
        instant = write(rows, *(NO_SERVICES if flags is None else flags)).instant
        self.model.upsert(rows)
        return self._record(instant)

    def parka_deletes(self, *ids: int) -> str:
        rows = self._next(ids)
        instant = self.parka.delete(rows, *NO_SERVICES).instant
        self.model.delete(rows)
        return self._record(instant)

    def java_upserts(self, *ids: int, options: Options | None = None) -> str:
        definition = {} if self.parka.path.exists() else java.new_table(self.parka.kind)
        rows = self._next(ids)
        self.hudi.upsert(rows, definition | (options or {}))
        self.model.upsert(rows)
        return self._record(self.files.commits()[-1].time)

    def upserts(self, engine: str, *ids: int) -> str:
        return self.java_upserts(*ids) if engine == "java" else self.parka_upserts(*ids)

    def expect(self, rows: list[Row]) -> None:
        """For the changes that are not writes, such as a restore."""
        self.model = Model()
        self.model.upsert(rows)

    def serve(self, command: str, *args: str) -> list[Action]:
        """Runs one of Parka's table services."""
        return json.loads(self.parka.run(command, "TABLE", *args, "--json"))["actions"]

    def call(self, procedure: str, options: Options | None = None, **arguments: Any) -> list[Row]:
        """Runs one of Java's procedures."""
        listed = "".join(f", {name} => {json.dumps(value)}" for name, value in arguments.items())
        return self.hudi.sql(f"call {procedure}(table => 'TABLE_NAME'{listed})", options)

    def java_reads_archive(self) -> list[str]:
        """The archived commits whose metadata Java has decoded, oldest first."""
        rows = self.call("show_archived_commits", limit=1000, start_ts="0", end_ts="9")
        assert all(row["total_partitions_written"] for row in rows)
        return sorted(row["commit_time"] for row in rows)

    def active(self) -> list[str]:
        return [commit.time for commit in self.files.commits()]

    def check(self) -> None:
        __tracebackhide__ = True
        assert_both_read(self.parka, self.hudi, self.model.rows())

    def check_and_carry_on(self, options: Options | None = None) -> None:
        """Java reads, upserts and compacts, and Parka writes after it. Trips 1 and 2 change."""
        self.check()
        self.java_upserts(1, options=options)
        if self.is_merge_on_read:
            self.hudi.compact()
        self.parka_upserts(2)
        self.check()
        restores = {restore.time for restore in self.files.completed("restore")}
        assert not set(self.files.pending()) - restores

    def _next(self, ids: tuple[int, ...]) -> pa.Table:
        self._ts += 10
        return trips(self._ts, *ids)

    def _record(self, instant: str) -> str:
        self.rows_after[instant] = self.model.rows()
        return instant
