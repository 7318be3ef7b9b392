"""People's edits to the suites of expectations."""

import sqlite3

from dlorg.records.expectations import SuiteEdits


def read_suite_edits(db: sqlite3.Connection) -> dict[str, SuiteEdits]:
    rows = db.execute("SELECT dataset, record FROM suite_edits ORDER BY dataset")
    return {key: SuiteEdits.model_validate_json(record) for key, record in rows}


def write_suite_edits(db: sqlite3.Connection, dataset_id: str, edits: SuiteEdits) -> None:
    if edits.added or edits.removed:
        db.execute("REPLACE INTO suite_edits VALUES (?, ?)", (dataset_id, edits.model_dump_json()))
    else:
        db.execute("DELETE FROM suite_edits WHERE dataset = ?", (dataset_id,))
