"""What Java relies on in Parka's files, and would get wrong without complaint."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
from harness.checks import table_types
from harness.files import BlockType, Header, read_blocks
from harness.rows import COMMIT_TIME, FILE_NAME, META_COLUMNS, RECORD_KEY, assert_same
from harness.trips import trips


def test_base_files_have_meta_columns_and_a_key_range(parka):
    first = parka.create("cow", trips(10, 9, 11, 101))
    second = parka.upsert(trips(20, 11))
    (file,) = parka.files.named_after(second.instant)
    rows = pq.ParquetFile(file).read()
    assert tuple(rows.column_names[:5]) == META_COLUMNS
    assert set(rows[FILE_NAME].to_pylist()) == {file.name}
    times = dict(zip(rows[RECORD_KEY].to_pylist(), rows[COMMIT_TIME].to_pylist(), strict=True))
    assert times == {"9": first.instant, "11": second.instant, "101": first.instant}
    footer = pq.read_metadata(file).metadata
    assert (footer[b"hoodie_min_record_key"], footer[b"hoodie_max_record_key"]) == (b"101", b"9")
    assert footer[b"org.apache.hudi.bloomfilter"]


def test_updates_and_deletes_go_to_logs(parka):
    parka.create("mor", trips(10, 1, 3))
    writes = [parka.upsert(trips(20, 1)), parka.delete(pa.table({"id": [3]}))]
    for write, block_type in zip(writes, [BlockType.AVRO, BlockType.DELETE], strict=True):
        (log,) = parka.files.named_after(write.instant)
        (block,) = read_blocks(log)
        assert (block.type, block.headers[Header.INSTANT]) == (block_type, write.instant)


@table_types()
def test_commits_list_every_file_with_its_size(parka, kind):
    parka.create(kind, trips(10, 1, 2, 3))
    parka.upsert(trips(20, 1, 4))
    parka.delete(trips(30, 1, 3))
    for commit in parka.files.commits():
        metadata = commit.metadata()
        stats = [stat for group in metadata["partitionToWriteStats"].values() for stat in group]
        listed = {parka.path / stat["path"]: stat["fileSizeInBytes"] for stat in stats}
        assert listed == {f: f.stat().st_size for f in parka.files.named_after(commit.time)}
        fields = json.loads(metadata["extraMetadata"]["schema"])["fields"]
        assert [field["name"] for field in fields] == trips(0).column_names


@table_types(default="mor")
def test_meta_columns_are_the_same_in_spark(parka, hudi, kind):
    parka.create(kind, trips(10, 1, 2, 3))
    parka.upsert(trips(20, 1, 4))
    assert_same(parka.read("--meta"), hudi.snapshot(meta=True))
