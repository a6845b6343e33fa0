"""One table, through Parka's command line."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from harness.files import Files
from harness.rows import Row, plain

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("PARKA_BINARY", ROOT / "build/bin/parka")).resolve()
# Java's timelines are in the local zone, which is UTC in the Spark processes.
ENVIRONMENT = os.environ | {"TZ": "UTC"}

NO_TOP_UP = ("-c", "hoodie.parquet.small.file.limit=0")


class ParkaError(Exception):
    """Parka reported an error. A crash is an AssertionError, so that no test can expect one."""


@dataclass(frozen=True)
class Write:
    instant: str
    completed: str
    inserted: int
    updated: int
    deleted: int


class Parka:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = Files(path)

    def create(
        self,
        kind: str,
        rows: pa.Table,
        *flags: str,
        key: str = "id",
        order_by: str = "ts",
        partition_by: str = "city",
    ) -> Write:
        layout = {"--type": kind, "--key": key, "--order-by": order_by}
        layout["--partition-by"] = partition_by
        words = [word for flag, value in layout.items() if value for word in (flag, value)]
        return self.upsert(rows, *words, *flags)

    def write(self, operation: str, rows: pa.Table, *flags: str) -> Write:
        report = json.loads(self.run(operation, "TABLE", self.input_file(rows), "--json", *flags))
        return Write(**{name: report[name] for name in Write.__annotations__})

    def insert(self, rows: pa.Table, *flags: str) -> Write:
        return self.write("insert", rows, *flags)

    def upsert(self, rows: pa.Table, *flags: str) -> Write:
        return self.write("upsert", rows, *flags)

    def delete(self, rows: pa.Table, *flags: str) -> Write:
        return self.write("delete", rows, *flags)

    def query(self, *args: str) -> list[Row]:
        return plain(pa.ipc.open_stream(self.run(*args, "--format", "arrow")).read_all())

    def read(self, *flags: str) -> list[Row]:
        return self.query("read", "TABLE", *flags)

    def changes(self, since: str, *flags: str) -> list[Row]:
        return self.query("changes", "TABLE", "--since", since, *flags)

    def timeline(self) -> list[dict[str, Any]]:
        return json.loads(self.run("timeline", "TABLE", "--json"))

    def input_file(self, rows: pa.Table) -> str:
        with tempfile.NamedTemporaryFile(
            prefix="input-", suffix=".parquet", dir=self.path.parent, delete=False
        ) as file:
            pq.write_table(rows, file)
        return file.name

    def command(self, *args: str) -> list[str]:
        """The command line for these arguments, in which TABLE stands for the table's path."""
        return [str(BINARY), *(str(self.path) if arg == "TABLE" else arg for arg in args)]

    def run(self, *args: str) -> bytes:
        __tracebackhide__ = True
        command = self.command(*args)
        result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, timeout=120)
        message = result.stderr.decode(errors="replace")
        assert result.returncode in (0, 1, 2, 3), f"{' '.join(command)} crashed: {message}"
        if result.returncode:
            raise ParkaError(message)
        return result.stdout
