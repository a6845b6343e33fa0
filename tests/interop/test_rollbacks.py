"""Each engine clears up after a write of the other that died."""

import shutil
import subprocess
import time

import numpy as np
import pyarrow as pa
from harness import hudi as java
from harness.checks import assert_both_read, matrix, table_types
from harness.files import Files
from harness.hudi import Hudi
from harness.parka import ENVIRONMENT, NO_TOP_UP, Parka
from harness.trips import batch, trips


def gather_markers(files: Files, instant: str) -> None:
    """Stores direct markers as Hudi's timeline server would.

    That server listens on every network interface, so the tests never start it.
    """
    folder = files.table / ".hoodie/.temp" / instant
    markers = [file for file in folder.rglob("*.marker.*") if file.suffix != ".crc"]
    names = [f"{marker.relative_to(folder)}\n" for marker in markers]
    assert len(names) > 1
    shutil.rmtree(folder)
    folder.mkdir()
    (folder / "MARKERS.type").write_text("TIMELINE_SERVER_BASED")
    (folder / "MARKERS0").write_text(names[0])
    (folder / "MARKERS1").write_text("".join(names[1:]))


def fail_in_java(hudi: Hudi, markers: str) -> str:
    """Leaves rewritten files or logs, a new file group, and a new partition."""
    instant = hudi.fail_upsert(batch(trips(90, 1, 2, 5), trips(90, 6, city="pune")), java.NO_TOP_UP)
    if markers == "server":
        gather_markers(hudi.files, instant)
    return instant


def kill_in_parka(parka: Parka) -> str:
    """Kills a long upsert once it has begun its third file. Returns the pending instant."""
    ids = np.arange(100, 400_000)
    cities = pa.array(ids % 20).cast(pa.string())
    inserts = {"id": ids, "ts": ids, "rider": cities, "fare": ids / 3, "city": cities}
    rows = batch(trips(90, 1, 2), pa.table(inserts))
    command = parka.command("upsert", "TABLE", parka.input_file(rows), "--threads", "1", *NO_TOP_UP)
    enough = len(parka.files.data_files()) + 3
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and len(parka.files.data_files()) < enough:
            time.sleep(0.001)
        process.kill()
    assert parka.files.pending(), "the write ended before it could be killed"
    return parka.files.pending()[0]


def assert_rolled_back(files: Files, instant: str) -> None:
    assert not files.named_after(instant)
    assert not files.pending()
    assert not (files.table / ".hoodie/.temp" / instant).exists()
    (rollback,) = files.completed("rollback")
    assert rollback.metadata()["commitsRollback"] == [instant]


@table_types(default="mor")
@matrix("markers", ["direct", "server"], default="direct server")
def test_parka_rolls_back_java(parka, hudi, kind, markers):
    parka.create(kind, trips(10, 1, 2, 3))
    failed = fail_in_java(hudi, markers)
    assert_both_read(parka, hudi, trips(10, 1, 2, 3))

    parka.upsert(trips(20, 1, 5))
    assert_rolled_back(parka.files, failed)
    assert_both_read(parka, hudi, batch(trips(20, 1, 5), trips(10, 2, 3)))

    hudi.upsert(trips(30, 2, 5))
    assert_both_read(parka, hudi, batch(trips(20, 1), trips(30, 2, 5), trips(10, 3)))


@table_types(default="")
def test_java_accepts_gathered_markers(hudi, kind):
    """Shows that `gather_markers` writes Hudi's format, and not only what Parka expects."""
    hudi.insert(trips(10, 1, 2, 3), java.new_table(kind))
    failed = fail_in_java(hudi, "server")
    hudi.upsert(trips(20, 1))
    assert_rolled_back(hudi.files, failed)


@table_types()
def test_java_rolls_back_parka(parka, hudi, kind):
    parka.create(kind, trips(10, 1, 2, 3))
    killed = kill_in_parka(parka)
    assert_both_read(parka, hudi, trips(10, 1, 2, 3))

    hudi.upsert(trips(20, 1))
    assert_rolled_back(parka.files, killed)
    parka.upsert(trips(30, 2))
    assert_both_read(parka, hudi, batch(trips(20, 1), trips(30, 2), trips(10, 3)))


@table_types(default="cow")
def test_java_carries_on_after_parka_rolls_itself_back(parka, hudi, kind):
    parka.create(kind, trips(10, 1, 2, 3))
    killed = kill_in_parka(parka)
    parka.upsert(trips(20, 1))
    assert_rolled_back(parka.files, killed)

    # Archiving makes Java decode the rollback's plan and result.
    for ts in (30, 40, 50):
        parka.upsert(trips(ts, 2))
    if kind == "mor":
        hudi.compact()
    hudi.upsert(trips(60, 3), java.CLEAN)
    assert hudi.files.has_archive()
    assert_both_read(parka, hudi, batch(trips(20, 1), trips(50, 2), trips(60, 3)))
