"""Variants such as `mor_v6`, which name a table type, a table version and the release that judges.

A test marked with `variants` takes the fixtures `parka` and `hudi` as usual, and both then follow
the variant. `pair` gives further tables.
"""

from pathlib import Path

import pytest

from harness.checks import matrix
from harness.hudi import Hudi
from harness.parka import Parka
from harness.spark import CURRENT, OLD, Sparks

# The release and the table version behind each name.
WRITERS = {"v6": (OLD, 6), "v6new": (CURRENT, 6), "v8": (CURRENT, 8), "v9": (CURRENT, 9)}
EVERY = "cow_v6 mor_v6 cow_v8 mor_v8 cow_v9 mor_v9"
MERGE_ON_READ = "mor_v6 mor_v8 mor_v9"


def variants(default: str = "", *, of: str = EVERY) -> pytest.MarkDecorator:
    """Runs a test for the variants that `default` lists, and with `--all` for those in `of`."""
    return matrix("variant", dict.fromkeys(f"{of} {default}".split()), default=default)


def cases(argument: str, values: dict[str, str], *, default: str = "") -> pytest.MarkDecorator:
    """Runs a test for each value in the variants listed for it. A default is `value:variant`."""
    marked = [
        pytest.param(
            v, variant, marks=() if f"{v}:{variant}" in default.split() else pytest.mark.full
        )
        for v, listed in values.items()
        for variant in listed.split()
    ]
    return pytest.mark.parametrize((argument, "variant"), marked)


def parka_of(path: Path, variant: str) -> Parka:
    kind, writer = variant.split("_")
    return Parka(path, kind, WRITERS[writer][1])


def hudi_of(sparks: Sparks, path: Path, variant: str) -> Hudi:
    release, version = WRITERS[variant.split("_")[1]]
    options = {"hoodie.write.table.version": str(version), "hoodie.write.auto.upgrade": "false"}
    return Hudi(sparks[release], path, options)


def pair(sparks: Sparks, path: Path, variant: str) -> tuple[Parka, Hudi]:
    """Two views of one table, which `parka.start` or Java's `new_table(parka.kind)` creates."""
    return parka_of(path, variant), hudi_of(sparks, path, variant)
