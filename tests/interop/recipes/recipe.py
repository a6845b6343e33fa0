"""How a recipe is declared and run."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.hudi import Hudi, new_table
from harness.spark import CURRENT, Sparks
from harness.variants import WRITERS


class JavaTable(Hudi):
    """The table that a recipe writes, with what the recipe knows about querying it."""

    def __init__(self, sparks: Sparks, path: Path, variant: str) -> None:
        self.kind, writer = variant.split("_")
        self.sparks = sparks
        self.release, self.version = WRITERS[writer]
        super().__init__(sparks[self.release], path, new_table(self.kind))
        self.options["hoodie.write.table.version"] = str(self.version)
        self.options["hoodie.write.auto.upgrade"] = "false"
        # Releases merge differently. The newer one is right, unless a recipe knows better.
        self.judge = CURRENT
        # Set where Spark's incremental query differs from its snapshot filtered by commit time.
        self.spark_pulls_wrongly = False
        # Unless Spark can answer a CDC query, consecutive snapshots give the changes.
        self.spark_answers_cdc = False
        # The last commit, if a pending write precedes it: Spark refuses to travel past one.
        self.not_travelled_to: str | None = None
        # Spark's time travel leaves out a late commit's own rows. This names a later equivalent.
        self.stands_in_for: dict[str, str] = {}
        self.last_schema_change: str | None = None

    def upgrade_on_next_write(self, version: int) -> None:
        self.spark = self.sparks[CURRENT]
        self.options["hoodie.write.table.version"] = str(version)
        self.options["hoodie.write.auto.upgrade"] = "true"


Recipe = Callable[[JavaTable], None]


@dataclass(frozen=True)
class Case:
    recipe: Recipe
    variant: str
    is_default: bool
    refusal: str  # If Parka cannot read the table, a word that its error must contain.

    @property
    def name(self) -> str:
        return f"{self.variant}_{self.recipe.__name__}"

    @property
    def about(self) -> str:
        release, _ = WRITERS[self.variant.split("_")[1]]
        summary = " ".join(inspect.getdoc(self.recipe).split())
        return f"{summary} Created by Hudi {release}."

    def write(self, sparks: Sparks, path: Path) -> JavaTable:
        table = JavaTable(sparks, path, self.variant)
        self.recipe(table)
        assert table.files.version() == int(table.options["hoodie.write.table.version"])
        table.spark = sparks[table.judge]
        return table


CASES: dict[str, Case] = {}


def recipe(default: str = "", *, also: str = "", refusal: str = "") -> Callable[[Recipe], Recipe]:
    """Lists a recipe's variants, such as `mor_v9`. Those in `also` run only with `--all`."""

    def register(function: Recipe) -> Recipe:
        for variant in f"{default} {also}".split():
            case = Case(function, variant, variant in default.split(), refusal)
            CASES[case.name] = case
        return function

    return register
