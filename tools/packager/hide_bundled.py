"""Hides the other projects that are linked into Arrow's libraries.

They export an OpenSSL and a Thrift of their own. The loader would give libcurl some functions from
that OpenSSL, and the rest from the toolchain's.
"""

import re

from packager import elf

# The names of Arrow, of Parquet and of the standard library's templates and types.
OWN = re.compile(
    r"arrow_|_Z.*(5arrow|14arrow_vendored|7parquet)|_Z(T[VIS]|GV)?Z?N?K?(St|9__gnu_cxx)"
)


def main() -> None:
    arrow, parquet = (elf.TOOLCHAIN / f"lib/lib{name}.so" for name in ("arrow", "parquet"))
    of_parquet = elf.symbols(parquet)
    between_them = of_parquet.all - of_parquet.defined
    for library in (arrow, parquet):
        foreign = (name for name in elf.symbols(library).defined if not OWN.match(name))
        elf.set_visibility(library, dict.fromkeys(set(foreign) - between_them, elf.HIDDEN))


if __name__ == "__main__":
    main()
