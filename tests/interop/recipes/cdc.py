"""Tables that log their changes, in each of the three logging modes."""

from harness.trips import batch, trips

from recipes.recipe import JavaTable, recipe


def write_logged_changes(table: JavaTable, mode: str) -> None:
    table.options |= {
        "hoodie.table.cdc.enabled": "true",
        "hoodie.table.cdc.supplemental.logging.mode": mode,
    }
    table.insert(trips(10, 1, 2, 3, 4, 5))
    table.upsert(batch(trips(20, 1, 7), trips(20, 2, rider=None)))
    table.delete(trips(30, 2, 3, 4))
    table.upsert(trips(40, 1))
    assert table.files.data_files("*.cdc")
    # On version 6 logs, Hudi 1.1.1 fails and 0.15.0 loses inserts.
    table.spark_answers_cdc = (table.kind, table.version) != ("mor", 6)


@recipe("mor_v9", also="cow_v9 cow_v8 mor_v8 cow_v6 mor_v6")
def cdc_both_images(table: JavaTable) -> None:
    """CDC logs that hold the row before and after."""
    write_logged_changes(table, "DATA_BEFORE_AFTER")


@recipe("cow_v9", also="mor_v9 cow_v8 cow_v6")
def cdc_before_image(table: JavaTable) -> None:
    """CDC logs that hold only the row before."""
    write_logged_changes(table, "DATA_BEFORE")


@recipe("cow_v8", also="cow_v9 mor_v9 cow_v6")
def cdc_keys_only(table: JavaTable) -> None:
    """CDC logs that hold only the operation and the key."""
    write_logged_changes(table, "OP_KEY_ONLY")
