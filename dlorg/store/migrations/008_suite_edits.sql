-- How people changed a dataset's suite of expectations.
CREATE TABLE suite_edits (
    dataset TEXT PRIMARY KEY REFERENCES datasets,
    record  TEXT NOT NULL  -- `SuiteEdits`, as JSON
)
