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
NO_SERVICES = ("-c", "hoodie.table.services.enabled=false")


def configured(options: dict[str, str]) -> list[str]:
    """The flags that give Hudi's options to Parka."""
    return [word for name, value in options.items() for word in ("-c", f"{name}={value}")]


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
    """`kind` and `version` are those that the table gets if this object creates it."""

    def __init__(self, path: Path, kind: str = "cow", version: int = 9) -> None:
        self.path = path
        self.kind = kind
        self.version = version
        self.files = Files(path)

    def definition(self, key: str = "id", order_by: str = "ts", partition_by: str = "city"):
        """The flags with which any first write creates the table."""
        layout = {"--type": self.kind, "--table-version": str(self.version), "--key": key}
        layout |= {"--order-by": order_by, "--partition-by": partition_by}
        return [word for flag, value in layout.items() if value for word in (flag, value)]

    def start(self, rows: pa.Table, *flags: str, **layout: str) -> Write:
        return self.upsert(rows, *self.definition(**layout), *flags)

    def create(self, kind: str, rows: pa.Table, *flags: str, **layout: str) -> Write:
        self.kind = kind
        return self.start(rows, *flags, **layout)

    def commit(self, command: str, *args: str) -> Write:
        report = json.loads(self.run(command, "TABLE", *args, "--json"))
        return Write(**{name: report[name] for name in Write.__annotations__})

    def write(self, operation: str, rows: pa.Table, *flags: str) -> Write:
        return self.commit(operation, self.input_file(rows), *flags)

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
