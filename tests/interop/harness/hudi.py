"""One table, as Apache Hudi on Spark sees it."""

import itertools
import json
from pathlib import Path

import pyarrow as pa

from harness.files import Files
from harness.rows import Row, plain, without_meta
from harness.spark import JavaError, Spark

Options = dict[str, str]

KEY = "hoodie.datasource.write.recordkey.field"
ORDER_BY = "hoodie.datasource.write.precombine.field"
PARTITION_BY = "hoodie.datasource.write.partitionpath.field"
TABLE_TYPE = "hoodie.datasource.write.table.type"
OPERATION = "hoodie.datasource.write.operation"
TABLE_TYPES = {"cow": "COPY_ON_WRITE", "mor": "MERGE_ON_READ"}

HIVE_STYLE = {"hoodie.datasource.write.hive_style_partitioning": "true"}
ESCAPED = {"hoodie.datasource.write.partitionpath.urlencode": "true"}
SCHEMA_ON_READ = {"hoodie.schema.on.read.enable": "true"}
NO_TOP_UP = {"hoodie.parquet.small.file.limit": "0"}
ARCHIVE = {
    "hoodie.archive.automatic": "true",
    "hoodie.keep.min.commits": "3",
    "hoodie.keep.max.commits": "4",
    "hoodie.commits.archival.batch": "1",
    "hoodie.cleaner.commits.retained": "2",
    "hoodie.clean.commits.retained": "2",
}
CLEAN = ARCHIVE | {"hoodie.clean.automatic": "true"}
SMALL_TABLE = {
    "hoodie.metadata.enable": "false",
    "hoodie.embed.timeline.server": "false",
    "hoodie.write.markers.type": "DIRECT",
    "hoodie.index.bloom.num_entries": "50",
    "hoodie.memory.dfs.buffer.max.size": "65536",
    "hoodie.time.generator.max_expected_clock_skew_ms": "1",
    # Services run when a test asks for them.
    "hoodie.clean.automatic": "false",
    "hoodie.archive.automatic": "false",
    "hoodie.compact.inline": "false",
}

_catalog_names = (f"table_{number}" for number in itertools.count())


def new_table(kind: str, key: str = "id", order_by: str = "ts", partition_by: str = "city"):
    """The options with which Java creates a table."""
    options = {KEY: key, ORDER_BY: order_by, PARTITION_BY: partition_by}
    options |= {"hoodie.table.name": "trips", TABLE_TYPE: TABLE_TYPES[kind]}
    return {name: value for name, value in options.items() if value}


def key_generator(name: str) -> Options:
    return {"hoodie.datasource.write.keygenerator.class": f"org.apache.hudi.keygen.{name}"}


def payload(name: str) -> Options:
    name = f"org.apache.hudi.common.model.{name}"
    return {"hoodie.datasource.write.payload.class": name, "hoodie.compaction.payload.class": name}


class Hudi:
    """Queries return rows without meta columns, unless `meta` is set."""

    def __init__(self, spark: Spark, path: Path, options: Options | None = None) -> None:
        self.spark = spark
        self.path = path
        self.files = Files(path)
        self.options = SMALL_TABLE | (options or {})
        self.read_options: Options = {}

    def write(self, operation: str, rows: pa.Table, options: Options | None = None) -> None:
        options = self.options | (options or {}) | {OPERATION: operation}
        self.spark.call("write", str(self.path), rows, options)

    def insert(self, rows: pa.Table, options: Options | None = None) -> None:
        self.write("insert", rows, options)

    def upsert(self, rows: pa.Table, options: Options | None = None) -> None:
        self.write("upsert", rows, options)

    def delete(self, rows: pa.Table, options: Options | None = None) -> None:
        self.write("delete", rows, options)

    def fail_upsert(self, rows: pa.Table, options: Options | None = None) -> str:
        """Dies between writing its files and committing them. Returns the pending instant."""
        before = set(self.files.data_files()), set(self.files.pending())
        try:
            self.upsert(rows, (options or {}) | {"hoodie.precommit.validators": "no.such.Class"})
        except JavaError as error:
            if not set(self.files.data_files()) - before[0]:
                raise AssertionError("the write died before it wrote a file") from error
        (instant,) = set(self.files.pending()) - before[1]
        return instant

    def sql(self, statement: str, options: Options | None = None, **views: pa.Table) -> list[Row]:
        """Runs a statement, in which TABLE_NAME stands for this table."""
        options = self.options | (options or {})
        # A fresh name each time, because Spark caches the schema and the files behind a name.
        name = next(_catalog_names)
        self.spark.call(
            "sql", f"create table {name} using hudi location '{self.path}'", options, {}
        )
        return plain(self.spark.call("sql", statement.replace("TABLE_NAME", name), options, views))

    def compact(self, step: str = "run") -> None:
        """Compacts every log. With the step `schedule`, only writes the plan."""
        options = {"hoodie.compact.inline.max.delta.commits": "1"}
        assert self._call("run_compaction", step, options), "there was nothing to compact"

    def cluster(self, step: str = "scheduleandexecute") -> None:
        assert self._call("run_clustering", step, {}), "there was nothing to cluster"

    def read(self, options: Options) -> pa.Table:
        return self.spark.call("read", str(self.path), self.read_options | options)

    def snapshot(self, *, as_of: str | None = None, meta: bool = False) -> list[Row]:
        rows = self.read({"as.of.instant": as_of} if as_of else {})
        return plain(rows) if meta else without_meta(rows)

    def read_optimized(self) -> list[Row]:
        return without_meta(self.read({"hoodie.datasource.query.type": "read_optimized"}))

    def changes(self, since: str) -> list[Row]:
        """The rows changed after a completion time, or since `earliest`."""
        return without_meta(self.read(self._range(since)))

    def cdc(self, since: str, columns: list[str]) -> list[Row]:
        """Spark's images are JSON text that may add meta columns and leave out null ones."""

        def image(text: str | None) -> Row | None:
            row = json.loads(text or "null")
            return row and {column: row.get(column) for column in columns}

        options = self._range(since) | {"hoodie.datasource.query.incremental.format": "cdc"}
        return [
            change | {"before": image(change["before"]), "after": image(change["after"])}
            for change in plain(self.read(options))
        ]

    def _range(self, since: str) -> Options:
        if since == "earliest":  # Given this word, Spark returns no rows.
            since = "0"
        elif self.files.version() == 6:  # Spark's bounds are then requested times.
            since = max(c.time for c in self.files.commits() if c.completed <= since)
        return {
            "hoodie.datasource.query.type": "incremental",
            "hoodie.datasource.read.begin.instanttime": since,
        }

    def _call(self, procedure: str, step: str, options: Options) -> bool:
        """Runs a table service, and tells whether it added to the timeline."""
        before = set(self.files.timeline_folder().iterdir())
        statement = f"call {procedure}(op => '{step}', path => '{self.path}')"
        self.spark.call("sql", statement, self.options | options, {})
        return bool(set(self.files.timeline_folder().iterdir()) - before)
