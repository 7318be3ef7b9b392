-- An editor's word on a table's collection: the empty text for none, or a text that the tables of one share.
CREATE TABLE collection_choices (
    dataset TEXT PRIMARY KEY REFERENCES datasets,
    choice  TEXT NOT NULL
);

-- Found by the path while members come and go, and by the member when their folder is renamed.
CREATE TABLE collection_notes (
    path    TEXT PRIMARY KEY,
    dataset TEXT NOT NULL REFERENCES datasets,
    record  TEXT NOT NULL  -- the fields of `Notes` that someone set, as JSON
)
