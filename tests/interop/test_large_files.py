"""Files with key prints after their row groups, copied pages, and logs with positions."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness.checks import assert_both_read
from harness.rows import assert_same
from harness.services import SharedTable
from harness.variants import variants

OSLO = range(1, 30_000, 2)


@variants("mor_v9")
def test_java_reads_filters_and_rewrites_a_patched_file(parka, hudi):
    table = SharedTable(parka, hudi)
    table.parka_upserts(2, *OSLO)
    instant = table.parka_upserts(23_999, 9001, 3)
    if table.is_merge_on_read:
        table.check()
        instant = table.serve("compact")[0]["instant"]
    (file,) = parka.files.named_after(instant)
    assert {b"parka.key.prints.sorted", b"parka.long.value"} <= set(pq.read_metadata(file).metadata)
    assert duckdb.sql(f"select sum(ts) from '{file}'").fetchall() == [(10 * (len(OSLO) + 3),)]

    # Java skips pages by their bounds, which must have followed the changes.
    assert_same(
        hudi.sql("select id from TABLE_NAME where ts = 20 or rider = 'r9003-10'"),
        [{"id": id} for id in (3, 9001, 9003, 23_999)],
    )
    table.parka_upserts(9001, 5, 30_001)
    table.parka_deletes(5)
    table.check_and_carry_on()


@variants("cow_v9")
def test_java_reads_and_rewrites_lists_and_barely_compressed_pages(parka, hudi):
    def noise(ts: int, ids: range) -> pa.Table:
        random = np.random.default_rng(ts)
        lists = [random.random(i % 9) if i % 11 else None for i in ids]
        return pa.table(
            {
                "id": ids,
                "ts": [ts] * len(ids),
                "rider": [random.bytes(18).hex() for _ in ids],
                "fare": random.random(len(ids)),
                "city": ["oslo"] * len(ids),
                "route": pa.array(lists, pa.list_(pa.float64())),
            }
        )

    rows = noise(10, range(10_000))
    parka.start(rows)
    for writer, changed in (parka, noise(20, range(3))), (hudi, noise(30, range(2))):
        writer.upsert(changed)
        rows = pa.concat_tables([changed, rows[len(changed) :]])
        assert_both_read(parka, hudi, rows)
