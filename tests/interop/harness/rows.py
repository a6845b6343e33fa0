"""One spelling for the rows of every engine, and their comparison as multisets."""

import base64
import json
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

Row = dict[str, Any]
Rows = pa.Table | list[Row]

COMMIT_TIME = "_hoodie_commit_time"
RECORD_KEY = "_hoodie_record_key"
PARTITION_PATH = "_hoodie_partition_path"
FILE_NAME = "_hoodie_file_name"
META_COLUMNS = (COMMIT_TIME, "_hoodie_commit_seqno", RECORD_KEY, PARTITION_PATH, FILE_NAME)


def plain(rows: Rows) -> list[Row]:
    """The rows as JSON values. A list of rows is taken to be in that form already."""
    if isinstance(rows, list):
        return rows
    row_type = pa.struct(rows.schema)
    return [_plain_value(row, row_type) for row in rows.to_pylist()]


def without_meta(rows: Rows) -> list[Row]:
    return [{k: v for k, v in row.items() if k not in META_COLUMNS} for row in plain(rows)]


def select(rows: Rows, columns: Iterable[str]) -> list[Row]:
    return [{column: row[column] for column in columns} for row in plain(rows)]


def assert_same(actual: Rows, expected: Rows, what: str = "rows") -> None:
    __tracebackhide__ = True
    found, wanted = _counted(actual), _counted(expected)
    lines = [f"  missing    {row}" for row in sorted((wanted - found).elements())[:10]]
    lines += [f"  unexpected {row}" for row in sorted((found - wanted).elements())[:10]]
    if lines:
        heading = f"{what}: found {found.total()} rows, expected {wanted.total()}"
        raise AssertionError("\n".join([heading, *lines]))


def _counted(rows: Rows) -> Counter[str]:
    return Counter(json.dumps(row, sort_keys=True, ensure_ascii=False) for row in plain(rows))


def _plain_value(value: Any, kind: pa.DataType) -> Any:
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return {field.name: _plain_value(value[field.name], field.type) for field in kind}
    if pa.types.is_map(kind):
        return {key: _plain_value(item, kind.item_type) for key, item in value}
    if isinstance(value, list):
        return [_plain_value(item, kind.value_type) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if pa.types.is_decimal(kind):
        return f"{value:f}"
    if pa.types.is_timestamp(kind):
        return value.replace(tzinfo=None).isoformat() + ("Z" if kind.tz else "")
    if pa.types.is_temporal(kind):
        return value.isoformat()
    if pa.types.is_float32(kind) and math.isfinite(value):
        return float(str(np.float32(value)))
    return value
