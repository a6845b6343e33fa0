"""Has Java Hudi write tables, and saves each with its answers, for tests that run no Spark.

`tests/tables/README.md` describes the files.
"""

import argparse
import json
import tarfile
import tempfile
from pathlib import Path

from harness.spark import Sparks
from recipes import CASES, Case
from recipes.answers import Answers

SAVED = [
    "cow_v6_cdc_both_images",
    "cow_v8_cdc_keys_only",
    "cow_v9_cdc_before_image",
    "mor_v9_cdc_both_images",
    "mor_v9_complex_key",
    "mor_v6_one_field_complex_key",
    "mor_v8_custom_key",
    "mor_v9_generated_keys",
    "mor_v9_no_meta_fields",
    "mor_v9_dropped_partition_columns",
    "cow_v6_dropped_partition_columns",
    "mor_v6_log_blocks",
    "mor_v9_log_blocks",
    "mor_v6_corrupt_blocks",
    "mor_v9_corrupt_blocks",
    "mor_v8_partial_updates",
    "mor_v6_log_compaction",
    "mor_v9_log_compaction",
    "mor_v6_log_only_groups",
    "mor_v9_log_only_groups",
    "mor_v9_orc",
    "mor_v6_event_time",
    "mor_v9_commit_time",
    "mor_v9_two_ordering_fields",
    "mor_v9_delete_marker",
    "mor_v6_overwrite_payload",
    "mor_v8_event_time_payload",
    "mor_v8_non_defaults_payload",
    "mor_v9_partial_update_payload",
    "mor_v8_dms_payload",
    "mor_v9_postgres_payload",
    "mor_v8_mysql_payload",
    "mor_v9_mysql_payload",
    "mor_v9_custom_payload",
    "mor_v9_evolved_schema",
    "mor_v9_schema_on_read",
    "mor_v9_every_type",
    "mor_v6_failed_writes",
    "mor_v9_failed_writes",
    "cow_v6_late_commit",
    "mor_v9_late_commit",
    "mor_v9_late_log",
    "mor_v6_pending_compaction",
    "mor_v9_pending_compaction",
    "cow_v9_clustering",
    "mor_v6_clustering",
    "mor_v9_overwrites",
    "mor_v6_archived",
    "mor_v9_archived",
    "cow_v9_cleaned",
    "mor_v6_upgraded",
    "mor_v8_upgraded",
]


def save(case: Case, sparks: Sparks, scratch: Path, folder: Path) -> None:
    table = case.write(sparks, scratch / case.name / "table")
    if case.refusal:
        body = f' "refuse": {json.dumps(case.refusal)}'
    else:
        queries = [format_query(query.args, query.rows) for query in Answers(table).all()]
        body = ' "queries": [\n' + ",\n".join(queries) + "\n ]"
    text = f'{{\n "about": {json.dumps(case.about)},\n{body}\n}}\n'
    (folder / f"{case.name}.json").write_text(text)
    with tarfile.open(folder / f"{case.name}.tar.gz", "w:gz") as archive:
        archive.add(table.path, "table", filter=without_local_details)


def format_query(args: list[str], rows: list[dict]) -> str:
    lines = ",".join(sorted(f"\n   {json.dumps(row)}" for row in rows))
    return f'  {{"args": {json.dumps(args)}, "rows": [{lines}]}}'


def without_local_details(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if entry.name.endswith(".crc"):
        return None
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=SAVED, help="cases, such as mor_v9_log_blocks")
    parser.add_argument("--to", type=Path, default=Path(__file__).resolve().parents[1] / "tables")
    arguments = parser.parse_args()
    # Plans hold absolute paths, so the tables are written in a place that tells nothing.
    with tempfile.TemporaryDirectory(prefix="hudi-", dir="/tmp") as scratch:
        sparks = Sparks(Path(scratch))
        try:
            for name in arguments.names:
                save(CASES[name], sparks, Path(scratch), arguments.to)
                print(name, flush=True)
        finally:
            sparks.stop()


if __name__ == "__main__":
    main()
