"""Small tables that Java Hudi writes, each showing some features of the format."""

from recipes import cdc, keys, logs, merging, schemas, services
from recipes.recipe import CASES, Case, JavaTable

__all__ = ["CASES", "Case", "JavaTable", "cdc", "keys", "logs", "merging", "schemas", "services"]
