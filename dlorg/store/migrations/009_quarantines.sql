-- What a dataset that failed a check was judged by, so that it stays set aside when `derived/` is lost.
CREATE TABLE quarantines (
    dataset  TEXT PRIMARY KEY REFERENCES datasets,
    checksum TEXT NOT NULL,  -- of the version that failed
    record   TEXT NOT NULL   -- its `Evidence`, as JSON
)
