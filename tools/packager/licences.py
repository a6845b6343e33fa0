"""Collects the licences of the toolchain's packages whose code is in a tree."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import PathDistribution
from pathlib import Path

from packager.elf import TOOLCHAIN, run
from packager.libraries import REPLACEABLE
from packager.project import ROOT

# These ask nothing of a program under the Apache License but to pass their notices on.
PERMISSIVE = {
    *("0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSD-3-Clause-Attribution"),
    *("BSL-1.0", "bzip2-1.0.6", "curl", "ISC", "MIT", "OLDAP-2.8", "PostgreSQL", "X11", "Zlib"),
}
GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"

# Their headers describe the platform.
PLATFORM = re.compile(r"python|(sysroot|kernel-headers|g(cc|xx)_impl|\w+-devel)_linux-64")

NOTICE = """\
# Software in this package

Parka is under the Apache License 2.0, which is in `LICENSE`. Each folder here has the licence texts
of one other project. Native libraries are conda-forge's builds of these versions, and Arrow is from
pyarrow's wheel, with the projects that its folder names. Only their names, built-in paths and the
visibility of symbols were changed. A project's address leads to its source.

Those under the LGPL are separate files in `lib/parka`, with their symbols unchanged, and you may
replace them with your own builds.

| Project | Version | Licence | Address |
|---|---|---|---|
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    info: Path
    files: frozenset[Path]


def is_compatible(licence: str, *, is_replaceable: bool) -> bool:
    def allows(name: str) -> bool:
        return name in {*PERMISSIVE, GCC_RUNTIME} or (is_replaceable and name.startswith("LGPL-"))

    return any(all(map(allows, choice.split(" AND "))) for choice in licence.split(" OR "))


def included_headers(build: Path, target: str) -> set[Path]:
    """Shows the libraries that are compiled into the target."""
    inputs = run("ninja", "-C", build, "-t", "inputs", target).splitlines()
    listing = run("ninja", "-C", build, "-t", "deps", *(it for it in inputs if it.endswith(".o")))
    lines = {line.strip() for line in listing.splitlines() if line.startswith(" ")}
    return {(build / line).resolve() for line in lines}


def collect(used: Iterable[Path], folder: Path) -> None:
    packages = _packages(TOOLCHAIN)
    used = frozenset(used)
    replaceable = {(TOOLCHAIN / "lib" / name).resolve() for name in REPLACEABLE}
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", folder)
    rows = []
    for package in packages.values():
        taken = package.files & used
        if not taken or PLATFORM.fullmatch(package.name):
            continue
        is_replaceable = bool(taken & replaceable)
        if not is_compatible(package.licence, is_replaceable=is_replaceable):
            raise SystemExit(f"{package.name} cannot be bundled: its licence is {package.licence}")
        if not package.info.exists():
            raise SystemExit(
                f"the licence of {package.name} was in {package.info}, which has been removed; "
                f"remove {TOOLCHAIN} to install it again"
            )
        if package.licence == GCC_RUNTIME:
            # Its package has only the exception. The linker is under the licence itself.
            shutil.copytree(TOOLCHAIN / "share/licenses/libstdc++", folder / package.name)
            linker = packages["ld_impl_linux-64"].info
            shutil.copy(next(linker.glob("licenses/**/COPYING3")), folder / package.name)
        else:
            shutil.copytree(package.info / "licenses", folder / package.name)
        home = json.loads((package.info / "about.json").read_bytes()).get("home", "")
        rows.append(f"| {package.name} | {package.version} | {package.licence} | {home} |\n")
    rows.append(_collect_arrow(Path(os.environ["PARKA_WITHIN_ARROW"]), folder))
    rows.append(_collect_charts(Path(os.environ["PARKA_CHARTS"]), folder))
    (folder / "README.md").write_text(NOTICE + "".join(rows))


def _collect_arrow(within: Path, folder: Path) -> str:
    wheel = TOOLCHAIN / "share/arrow"
    about = PathDistribution(wheel).metadata
    shutil.copytree(wheel / "licenses", folder / "libarrow")
    packages = _packages(within)
    listing = (ROOT / "tools/within_arrow.yml").read_text().partition("dependencies:")[2]
    for name in re.findall(r"- (\S+)", listing):
        shutil.copytree(packages[name].info / "licenses", folder / "libarrow" / name)
    version, licence = about["Version"], about["License-Expression"]
    return f"| libarrow | {version} | {licence} | https://arrow.apache.org/ |\n"


def _collect_charts(charts: Path, folder: Path) -> str:
    """The console's chart library is built into the program, and comes from npm."""
    about = json.loads((charts / "node_modules/chart.js/package.json").read_bytes())
    if not is_compatible(about["license"], is_replaceable=False):
        raise SystemExit(f"chart.js cannot be bundled: its licence is {about['license']}")
    (folder / "chart.js").mkdir()
    shutil.copy(charts / "LICENSE.md", folder / "chart.js")
    return f"| chart.js | {about['version']} | {about['license']} | {about['homepage']} |\n"


def _packages(environment: Path) -> dict[str, Package]:
    prefix = Path(os.path.realpath(environment))
    records = [json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json"))]
    return {
        record["name"]: Package(
            name=record["name"],
            version=record["version"],
            licence=record.get("license", "unknown"),
            info=Path(record["extracted_package_dir"]) / "info",
            files=frozenset(prefix / file for file in record["files"]),
        )
        for record in records
    }
