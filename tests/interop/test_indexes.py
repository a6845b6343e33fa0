"""Bucket, bloom and global indexes, with each engine writing to the other's table."""

import pyarrow as pa
from harness.checks import (
    assert_both_read,
    assert_java_updates,
    assert_parka_updates,
    compact_any_logs,
)
from harness.hudi import Options, new_table, payload
from harness.parka import configured
from harness.rows import FILE_NAME, PARTITION_PATH, RECORD_KEY, assert_same
from harness.trips import batch, trips
from harness.variants import EVERY, cases, pair, variants

INDEX = "hoodie.index.type"
EVENT_TIME = payload("DefaultHoodieRecordPayload")


def bucketed(count: int, field: str = "") -> Options:
    options = {INDEX: "BUCKET", "hoodie.bucket.index.num.buckets": str(count)}
    return options | ({"hoodie.bucket.index.hash.field": field} if field else {})


def buckets(parka) -> list[dict]:
    return [
        {"key": row[RECORD_KEY], "city": row[PARTITION_PATH], "bucket": row[FILE_NAME][:8]}
        for row in parka.read("--meta")
    ]


@variants()
def test_bloom_index(parka, hudi):
    parka.start(trips(10, 1, 2, 9), "-c", f"{INDEX}=BLOOM")
    parka.upsert(trips(20, 1, 10, 11))
    parka.insert(trips(20, 100, 101), "--bulk")
    assert_java_updates(parka, hudi, trips(30, 1, 2, 9, 10, 11, 100, 101, 102), {INDEX: "BLOOM"})
    assert_parka_updates(parka, hudi, trips(40, 1, 2, 9, 10, 11, 100, 101, 102))


@variants("mor_v9")
def test_java_finds_the_buckets_in_the_properties(parka, hudi):
    def rows(ts: int, *ids: int) -> pa.Table:
        return trips(ts, *ids, city="lima")

    parka.start(rows(10, 1, 2), *configured(bucketed(4)))
    parka.upsert(rows(20, 1, 5, 3))
    parka.delete(rows(20, 2))
    parka.insert(rows(20, 6))
    assert_both_read(parka, hudi, rows(20, 1, 3, 5, 6))
    assert_java_updates(parka, hudi, rows(30, *range(1, 10)))
    assert {row["bucket"] for row in buckets(parka)} == {f"{n:08}" for n in range(4)}
    assert_parka_updates(parka, hudi, rows(40, *range(1, 10)))


@cases("field", {"code,part": EVERY, "part": "cow_v9 mor_v6"}, default="code,part:cow_v9")
def test_keys_with_separators_go_to_javas_buckets(parka, hudi, sparks, variant, field):
    def rows(ts: int) -> pa.Table:
        codes = pa.array(["x,1", "x,2", "y", "雪🧥"])
        return trips(ts, 2, 4, 6, 8, code=codes, part=pa.array(["p", "p", ":::", "q"]))

    options = bucketed(16, field)
    parka.start(rows(10), *configured(options), key="code,part")
    assert_parka_updates(parka, hudi, rows(20))
    twin, java = pair(sparks, parka.path.with_name("twin"), variant)
    java.upsert(rows(10), new_table(twin.kind, key="code,part") | options)
    assert_same(buckets(parka), buckets(twin), "buckets")


@variants("mor_v8")
def test_javas_buckets_are_kept_without_options(parka, hudi):
    def rows(ts: int, *ids: int) -> pa.Table:
        return trips(ts, *ids, city="lima")

    hudi.options |= new_table(parka.kind) | bucketed(3)
    hudi.upsert(rows(10, *range(30)))
    write = parka.upsert(batch(rows(20, *range(20, 40)), trips(20, 41, 43)))
    assert (write.inserted, write.updated) == (12, 10)
    assert_java_updates(parka, hudi, batch(rows(30, *range(40)), trips(30, 41, 43)))
    assert len(hudi.snapshot()) == 42


GLOBAL = {"GLOBAL_SIMPLE": EVERY, "GLOBAL_BLOOM": EVERY}


@cases("index", GLOBAL, default="GLOBAL_SIMPLE:mor_v9")
def test_key_moves_between_partitions(parka, hudi, index):
    others = batch(trips(1, 2, city="red"), trips(1, 3, city="green"))
    parka.start(batch(trips(1, 1, city="red"), others), "-c", f"{INDEX}={index}")
    for ts, city in ((2, "green"), (3, "blue")):
        parka.upsert(trips(ts, 1, city=city))
        assert_same(parka.read(), batch(trips(ts, 1, city=city), others))
    parka.upsert(trips(2, 1, city="red"))
    assert_both_read(parka, hudi, batch(trips(3, 1, city="blue"), others))

    assert_java_updates(parka, hudi, trips(4, 1, 2, 3, city="red"))
    assert_parka_updates(parka, hudi, trips(5, 1, 2, 3, city="green"))


@cases("index", {"GLOBAL_SIMPLE": "cow_v9 mor_v8 mor_v6", "GLOBAL_BLOOM": "mor_v9 cow_v8 cow_v6"})
def test_key_that_java_moved(parka, hudi, index):
    hudi.options |= new_table(parka.kind) | EVENT_TIME | {INDEX: index}
    hudi.upsert(trips(1, 1, 2, city="red"))
    hudi.upsert(trips(2, 1, city="green"))
    parka.upsert(batch(trips(1, 1, city="red"), trips(2, 2, city="blue")), "-c", f"{INDEX}={index}")
    expected = batch(trips(2, 1, city="green"), trips(2, 2, city="blue"))
    assert_both_read(parka, hudi, expected)
    compact_any_logs(hudi)
    assert_same(parka.read("--read-optimized"), expected)
