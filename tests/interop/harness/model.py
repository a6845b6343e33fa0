"""What a table of trips should hold, worked out with a dictionary."""

from collections import Counter

from harness.rows import Row, Rows, plain

Key = tuple[str, int]


class Model:
    """Writes return how many rows they inserted, updated and deleted."""

    def __init__(self) -> None:
        self._rows: dict[Key, Row] = {}
        self._versions: dict[Key, int] = {}
        self._history: list[list[Row]] = []

    def upsert(self, rows: Rows) -> Counter[str]:
        counts: Counter[str] = Counter()
        # The sort is stable, so among equal ordering values the later row comes last and wins.
        newest = {(r["city"], r["id"]): r for r in sorted(plain(rows), key=lambda r: r["ts"])}
        for key, row in newest.items():
            stored = self._rows.get(key)
            if stored is None or row["ts"] >= stored["ts"]:
                counts["inserted" if stored is None else "updated"] += 1
                self._rows[key] = row
                self._versions[key] = len(self._history)
        self._history.append(self.rows())
        return counts

    def delete(self, rows: Rows) -> Counter[str]:
        def removes(row: Row, stored: Row) -> bool:
            return (
                row["id"] == stored["id"]
                and row.get("city", stored["city"]) == stored["city"]
                and row.get("ts", stored["ts"]) >= stored["ts"]
            )

        deletes, before = plain(rows), len(self._rows)
        self._rows = {
            key: stored
            for key, stored in self._rows.items()
            if not any(removes(row, stored) for row in deletes)
        }
        self._history.append(self.rows())
        return Counter(deleted=before - len(self._rows))

    def rows(self) -> list[Row]:
        return list(self._rows.values())

    def ids(self) -> list[int]:
        return sorted(row["id"] for row in self._rows.values())

    def as_of(self, write: int) -> list[Row]:
        """The rows after a write, counting writes from 0."""
        return self._history[write]

    def changed_after(self, write: int) -> list[Row]:
        return [row for key, row in self._rows.items() if self._versions[key] > write]
