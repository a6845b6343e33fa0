"""Real processes on one table, with services on and `kill -9`. Java reads what is left."""

import itertools
import json
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.checks import table_types
from harness.parka import ENVIRONMENT

WRITERS = 8
SECONDS = float(os.environ.get("PARKA_SOAK_SECONDS", "300"))
SHARED_KEYS = 200
LAYOUT = ("--key", "id", "--order-by", "ts", "--partition-by", "city")
# So that the cleaner and the archiver have work within minutes.
SERVICES = (
    "-c",
    "hoodie.clean.commits.retained=5",
    "-c",
    "hoodie.clustering.inline.max.commits=25",
)


class Writer:
    """Each write updates some shared keys, and adds a key of its own by which it can be found."""

    def __init__(self, parka, kind, times):
        self.command = parka.command("upsert", "TABLE", "-", "--json", "--type", kind)
        self.command += [*LAYOUT, *SERVICES]
        self.times = times
        self.attempted = {}
        self.acknowledged = set()
        self.killed = 0

    def run_until(self, deadline):
        chance, took = random.Random(next(self.times)), 1.0
        while time.monotonic() < deadline:
            ts = next(self.times)
            keys = self.attempted[ts] = [*chance.sample(range(SHARED_KEYS), 5), SHARED_KEYS + ts]
            text = "id,ts,city\n" + "".join(f"{key},{ts},c{key % 4}\n" for key in keys)
            patience = chance.uniform(0, took) if chance.random() < 0.25 else 120
            start = time.monotonic()
            try:
                result = subprocess.run(
                    self.command,
                    input=text,
                    env=ENVIRONMENT,
                    capture_output=True,
                    text=True,
                    timeout=patience,  # It kills with SIGKILL.
                )
            except subprocess.TimeoutExpired:
                assert patience < 120, "a writer hung"
                self.killed += 1
                continue
            assert result.returncode == 0, result.stderr
            assert json.loads(result.stdout)["inserted"] >= 1
            self.acknowledged.add(ts)
            took = time.monotonic() - start


@pytest.mark.full
@table_types()
def test_every_acknowledged_write_is_there_once(parka, hudi, kind):
    times = itertools.count()
    writers = [Writer(parka, kind, times) for _ in range(WRITERS)]
    deadline = time.monotonic() + SECONDS
    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(lambda writer: writer.run_until(deadline), writers))
    parka.run("maintain", "TABLE")

    stored = sorted((row["id"], row["ts"]) for row in parka.read())
    committed = {ts for key, ts in stored if key >= SHARED_KEYS}
    acknowledged = set().union(*(writer.acknowledged for writer in writers))
    killed = sum(writer.killed for writer in writers)
    print(f"{len(acknowledged)} acknowledged, {killed} killed, {len(committed)} committed")
    assert killed > 0
    assert acknowledged <= committed

    # A killed write is whole or absent, so the commits that show tell every row.
    attempted = {ts: keys for writer in writers for ts, keys in writer.attempted.items()}
    expected = {key: ts for ts in sorted(committed) for key in attempted[ts]}
    assert stored == sorted(expected.items())
    assert sorted((row["id"], row["ts"]) for row in hudi.snapshot()) == stored
    assert all(entry["state"] == "completed" for entry in parka.timeline())
