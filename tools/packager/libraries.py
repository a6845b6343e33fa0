"""Copies in the libraries that a tree of binaries needs, and keeps them to themselves.

The process that loads Parka may hold another Arrow, OpenSSL or C++ runtime. The loader tells
libraries apart by name, so each copy gets a new one. That is not enough: it prefers any global
symbol to a library's own, and shares GCC's "unique" symbols even between libraries that were
loaded privately. So the symbols get new names too. One that no other file mentions is hidden
instead, which also saves the loader a search through every library.
"""

import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packager import elf
from packager.elf import BINUTILS, TOOLCHAIN, run

FOLDER = "lib/parka"

# A process can have only one of each. libgcc_s unwinds the threads that glibc ends.
OF_SYSTEM = re.compile(r"(ld-linux-x86-64|lib(c|m|dl|rt|pthread|resolv|util|gcc_s))\.so\.\d")

# What is opened while the program runs: SQL, and Kerberos for Kafka.
OPENED_LATER = ("libduckdb.so", "sasl2/libgssapiv2.so")
LOOKED_UP_BY_NAME = re.compile(r"duckdb_\w+|sasl_\w+_plug_init|PyInit_\w+|parka_identity_sdks")

# Under the LGPL, so users must be able to put their own build in its place.
REPLACEABLE = frozenset({"libiconv.so.2", "libkeyutils.so.1"})

RUNTIME = "libstdc++.so.6"


def private_name(name: str) -> str:
    return name.partition(".so")[0] + "-parka.so"


def bundle(tree: Path, *, has_cxx_interface: bool) -> list[Path]:
    """Returns the toolchain's files that it copied."""
    own = elf.binaries_under(tree)
    wanted = _closure(own)
    names = {name: private_name(name) for name in wanted}
    if len(set(names.values())) < len(names):
        raise SystemExit(f"two of these are versions of one library: {sorted(names)}")
    if has_cxx_interface:
        names[RUNTIME] = RUNTIME
    copies = {name: tree / FOLDER / names[name] for name in wanted}
    for name, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TOOLCHAIN / "lib" / name, copy)
        copy.chmod(0o755)

    public = [copies[name] for name in REPLACEABLE if name in copies]
    if has_cxx_interface:
        public += [tree / "lib/libparka.so", copies[RUNTIME], tree / FOLDER / "libarrow-parka.so"]
    binaries = [*own, *copies.values()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        symbols = dict(zip(binaries, pool.map(elf.symbols, binaries), strict=True))
        private = _private_symbols(symbols, public)
        mentions = Counter(name for it in symbols.values() for name in it.all)
        looked_up = set(filter(LOOKED_UP_BY_NAME.fullmatch, private))
        shared = {name for name in private - looked_up if mentions[name] > 1}
        visibilities = dict.fromkeys(private - shared, elf.HIDDEN)
        visibilities |= dict.fromkeys(looked_up, elf.PROTECTED)

        def isolate(binary: Path) -> None:
            # strip breaks a file whose sections patchelf has moved, so it goes first.
            run(BINUTILS / "strip", "--strip-unneeded", binary)
            elf.set_visibility(binary, visibilities)
            if not has_cxx_interface:
                _rename_runtime_versions(binary)
            _link_within(tree, binary, names)
            _rename_symbols(binary, symbols[binary].all & shared)

        list(pool.map(isolate, binaries))
    return [(TOOLCHAIN / "lib" / name).resolve() for name in wanted]


def _closure(own: Collection[Path]) -> list[str]:
    present = {binary.name for binary in own}
    found: set[str] = set()
    waiting = [*OPENED_LATER, *(name for binary in own for name in elf.needed(binary))]
    while waiting:
        name = waiting.pop()
        if name not in found and name not in present and not OF_SYSTEM.fullmatch(name):
            found.add(name)
            waiting += elf.needed(TOOLCHAIN / "lib" / name)
    return sorted(found)


def _private_symbols(symbols: dict[Path, elf.Symbols], public: Collection[Path]) -> set[str]:
    private = {name for path, it in symbols.items() if ".so" in path.name for name in it.defined}
    private.difference_update(*(it.of_system for it in symbols.values()))
    private.difference_update(*(symbols[library].defined for library in public))
    return private


def _rename_runtime_versions(binary: Path) -> None:
    """auditwheel would take them for demands on the system's C++ runtime."""
    content = binary.read_bytes().replace(b"\0GLIBCXX_3.", b"\0PARKAXX_3.")
    binary.write_bytes(content.replace(b"\0CXXABI_", b"\0PRKABI_"))


def _link_within(tree: Path, binary: Path, names: dict[str, str]) -> None:
    needed = elf.needed(binary)
    folders = [tree / FOLDER] + ([tree / "lib"] if "libparka.so" in needed else [])
    path = ":".join(f"$ORIGIN/{os.path.relpath(folder, binary.parent)}" for folder in folders)
    # Unlike RUNPATH, RPATH comes before $LD_LIBRARY_PATH, where an older C++ runtime may lie.
    changes = ["--force-rpath", "--set-rpath", path]
    if all(map(OF_SYSTEM.fullmatch, needed)):
        changes = ["--remove-rpath"]
    if binary.is_relative_to(tree / FOLDER):
        changes += ["--set-soname", binary.name]
    for name in needed:
        if names.get(name, name) != name:
            changes += ["--replace-needed", name, names[name]]
    run("patchelf", *changes, binary)


def _rename_symbols(binary: Path, names: Collection[str]) -> None:
    if not names:
        return
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{name} {name}.parka\n" for name in sorted(names))
        renames.flush()
        run("patchelf", "--rename-dynamic-symbols", renames.name, binary)
