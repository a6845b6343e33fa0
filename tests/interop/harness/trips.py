"""The rows that most tests use. A row's values tell which write it came from."""

from typing import Any

import pyarrow as pa

CITIES = ("lima", "oslo")
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "ts": pa.int64(),
        "rider": pa.string(),
        "fare": pa.float64(),
        "city": pa.string(),
    }
)


def trips(ts: int, *ids: int, **columns: Any) -> pa.Table:
    """A row for each id, with this ordering value. Even ids are in Lima and odd ones in Oslo."""
    rows = [
        {"id": n, "ts": ts, "rider": f"r{n}-{ts}", "fare": n + ts / 4, "city": CITIES[n % 2]}
        for n in ids
    ]
    return with_columns(pa.Table.from_pylist(rows, SCHEMA), **columns)


def with_columns(rows: pa.Table, **columns: Any) -> pa.Table:
    """Adds or replaces columns. Each is an Arrow array, or one value for every row."""
    for name, values in columns.items():
        index = rows.schema.get_field_index(name)
        if not isinstance(values, pa.Array | pa.ChunkedArray):
            is_typed = isinstance(values, pa.Scalar) or index < 0
            value = values if is_typed else pa.scalar(values, rows.schema.types[index])
            values = pa.repeat(value, len(rows))
        rows = (
            rows.append_column(name, values) if index < 0 else rows.set_column(index, name, values)
        )
    return rows


def batch(*parts: pa.Table) -> pa.Table:
    return pa.concat_tables(parts)


def mysql_events(operation: str, file: int, position: int, *ids: int) -> pa.Table:
    return trips(
        position,
        *ids,
        _event_seq=f"{file:06}.{position}",
        _event_bin_file=f"binlog.{file:06}",
        _event_pos=position,
        _change_operation_type=operation,
    )
