"""Looks at a table's files with no help from Parka or Hudi."""

import io
import json
import re
import struct
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import IntEnum
from pathlib import Path
from typing import Any

import fastavro

MAGIC = b"#HUDI#"
WRITE_ACTIONS = ("commit", "deltacommit", "replacecommit")


class BlockType(IntEnum):
    COMMAND = 0
    DELETE = 1
    AVRO = 3
    PARQUET = 5
    CDC = 6


class Header(IntEnum):
    INSTANT = 0
    SCHEMA = 2
    COMPACTED_INSTANTS = 4
    POSITIONS = 5
    PARTIAL = 7


@dataclass(frozen=True)
class Block:
    type: BlockType
    headers: dict[int, str]
    content: bytes

    def records(self) -> list[dict[str, Any]]:
        """The records of an Avro block, each of which must fill its stated length."""
        schema = fastavro.parse_schema(json.loads(self.headers[Header.SCHEMA]))
        content = io.BytesIO(self.content)
        _, count = _unpack(content, ">ii")
        records = []
        for _ in range(count):
            datum = io.BytesIO(_sized(content, ">i"))
            records.append(fastavro.schemaless_reader(datum, schema))
            assert not datum.read()
        assert not content.read()
        return records


@dataclass(frozen=True)
class Instant:
    """A completed instant."""

    time: str
    completed: str
    action: str
    file: Path

    def metadata(self) -> dict[str, Any]:
        content = self.file.read_bytes()
        if content.startswith(b"Obj"):
            return next(fastavro.reader(io.BytesIO(content)))
        return json.loads(content or "{}")


class Files:
    def __init__(self, table: Path) -> None:
        self.table = table

    def properties(self) -> dict[str, str]:
        lines = (self.table / ".hoodie/hoodie.properties").read_text("latin-1").splitlines()
        return dict(line.split("=", 1) for line in lines if "=" in line and line[0] != "#")

    def version(self) -> int:
        return int(self.properties()["hoodie.table.version"])

    def timeline_folder(self) -> Path:
        return self.table / (".hoodie" if self.version() == 6 else ".hoodie/timeline")

    def completed(self, *actions: str) -> list[Instant]:
        """The active timeline's completed instants of these actions, by requested time."""
        instants = []
        for file in sorted(self.timeline_folder().iterdir()):
            name = re.fullmatch(r"(\d+)(?:_(\d+))?\.(\w+)", file.name)
            if name and name[3] in actions:
                completed = name[2] or instant_time(file.stat().st_mtime_ns)
                instants.append(Instant(name[1], completed, name[3], file))
        return instants

    def commits(self) -> list[Instant]:
        return self.completed(*WRITE_ACTIONS)

    def pending(self) -> list[str]:
        """The times of the instants that were requested and never completed."""
        files = self.timeline_folder().glob("[0-9]*.requested")
        requested = {file.name.split(".")[0] for file in files}
        done = self.completed(*WRITE_ACTIONS, "clean", "rollback")
        return sorted(requested - {instant.time for instant in done})

    def has_archive(self) -> bool:
        pattern = "archived/.commits_*" if self.version() == 6 else "history/*.parquet"
        return any(self.timeline_folder().glob(pattern))

    def data_files(self, pattern: str = "*") -> list[Path]:
        return sorted(
            file
            for file in self.table.rglob(pattern)
            if file.is_file()
            and file.suffix != ".crc"
            and not any(part.startswith(".hoodie") for part in file.relative_to(self.table).parts)
        )

    def base_files(self) -> list[Path]:
        return self.data_files("*.parquet")

    def logs(self) -> list[Path]:
        return self.data_files(".*.log.*")

    def named_after(self, instant: str) -> list[Path]:
        return self.data_files(f"*_{instant}.*")

    def blocks(self) -> list[Block]:
        return [block for log in self.logs() for block in read_blocks(log)]


def instant_time(epoch_ns: int) -> str:
    seconds, nanoseconds = divmod(epoch_ns, 10**9)
    return f"{datetime.fromtimestamp(seconds, UTC):%Y%m%d%H%M%S}{nanoseconds // 10**6:03}"


def overwrite(file: Path, content: bytes) -> None:
    """Changes a file that Java wrote, dropping the checksum that Hadoop keeps beside it."""
    file.with_name(f".{file.name}.crc").unlink(missing_ok=True)
    file.write_bytes(content)


def read_blocks(log: Path) -> list[Block]:
    """Every block of a log, which must be framed exactly."""
    file = io.BytesIO(log.read_bytes())
    blocks = []
    while magic := file.read(len(MAGIC)):
        assert magic == MAGIC
        body = io.BytesIO(_sized(file, ">q"))
        version, block_type, header_count = _unpack(body, ">iii")
        headers = {}
        for _ in range(header_count):
            (key,) = _unpack(body, ">i")
            headers[key] = _sized(body, ">i").decode()
        blocks.append(Block(BlockType(block_type), headers, _sized(body, ">q")))
        footer_count, trailer = _unpack(body, ">iq")
        assert (version, footer_count, trailer) == (1, 0, len(body.getvalue()) + len(MAGIC))
    return blocks


def _unpack(stream: io.BytesIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def _sized(stream: io.BytesIO, length_layout: str) -> bytes:
    return stream.read(*_unpack(stream, length_layout))
