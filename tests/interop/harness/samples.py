"""Awkward values of every type that both Arrow and Spark have."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

from harness.trips import trips

STOP = pa.struct({"name": pa.string(), "toll": pa.decimal128(7, 2), "day": pa.date32()})
PIER = {"name": "pier", "toll": Decimal("12.50"), "day": date(2024, 2, 29)}
NOWHERE = {"name": None, "toll": None, "day": None}
CAR = pa.struct(
    {"make": pa.string(), "size": pa.struct({"seats": pa.int32(), "doors": pa.list_(pa.int32())})}
)


def _decimals(precision: int, scale: int) -> pa.Array:
    widest = "9" * (precision - scale) + "." + "9" * scale
    values = [Decimal(widest), Decimal("-" + widest), Decimal("12.50"), Decimal(f"-1e-{scale}")]
    return pa.array(values, pa.decimal128(precision, scale))


# Parquet could store these as 32-bit integers, as 64-bit integers, and only as bytes.
DECIMALS = {"small": _decimals(5, 2), "medium": _decimals(15, 4), "large": _decimals(38, 10)}
LISTS = {
    "counts": pa.array([[1, 2, 3], [], [-1]], pa.list_(pa.int32())),
    "grid": pa.array([[["a", "b"], []], [], [["c"]]], pa.list_(pa.list_(pa.string()))),
    "stops": pa.array([[PIER, NOWHERE], [], [PIER]], pa.list_(STOP)),
}
NULL_ELEMENTS = {
    "counts": pa.array([[1, None, 3], [None], []], pa.list_(pa.int32())),
    "grid": pa.array([[["a", None], None, []], [None]], pa.list_(pa.list_(pa.string()))),
    "stops": pa.array([[PIER, None, NOWHERE], [None]], pa.list_(STOP)),
}
SCALARS = {
    "flag": pa.array([True, False]),
    "count": pa.array([2**31 - 1, -(2**31), 0], pa.int32()),
    "total": pa.array([2**63 - 1, -(2**63), 2**53 + 1], pa.int64()),
    "ratio": pa.array([0.1, -3.4e38, 1e-45], pa.float32()),
    "distance": pa.array([0.1, -1e300, 5e-324], pa.float64()),
    "text": pa.array(['ø 雪 🧥 "q" \\ \n', "", "x" * 300]),
    "blob": pa.array([b"\x00\x01\xff\x80", b""]),
    "day": pa.array([date(2024, 2, 29), date(1969, 12, 31), date(9999, 12, 31)]),
    "moment": pa.array(
        [datetime(2024, 2, 29, 23, 59, 59, 123456, UTC), datetime(1969, 12, 31, 1, 2, 3, 4, UTC)],
        pa.timestamp("us", "UTC"),
    ),
    "wall": pa.array(
        [datetime(2024, 3, 10, 2, 30, 0, 1), datetime(1950, 1, 1)], pa.timestamp("us")
    ),
}
RECORDS_AND_MAPS = {
    "tags": pa.array([[("a", 1), ("b", None)], []], pa.map_(pa.string(), pa.int64())),
    "routes": pa.array([[("home", [PIER]), ("none", [])]], pa.map_(pa.string(), pa.list_(STOP))),
    "car": pa.array(
        [{"make": "kite", "size": {"seats": 4, "doors": [1, 2]}}, {"make": None, "size": None}], CAR
    ),
}
EVERY_TYPE = SCALARS | DECIMALS | LISTS | RECORDS_AND_MAPS


def sampled(columns: dict[str, pa.Array], ts: int, *ids: int) -> pa.Table:
    """Trips with more columns, each cycling through its samples and null as id and ts change."""

    def cycle(samples: pa.Array) -> pa.Array:
        choices = pa.concat_arrays([samples, pa.nulls(1, samples.type)])
        return choices.take([(n + ts // 10) % len(choices) for n in ids])

    return trips(ts, *ids, **{name: cycle(samples) for name, samples in columns.items()})
