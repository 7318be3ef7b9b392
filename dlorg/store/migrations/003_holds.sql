-- What a dataset inherits is keyed by its id, and restrictions follow the rows.

ALTER TABLE datasets ADD COLUMN part TEXT NOT NULL DEFAULT '';
-- False from the moment that a version is seen until it has been compared with the restricted rows.
ALTER TABLE datasets ADD COLUMN screened INTEGER NOT NULL DEFAULT true;
UPDATE datasets SET part = substr(path, length(source) + 2);
CREATE INDEX datasets_by_source ON datasets (source, present, id);
CREATE INDEX datasets_by_checksum ON datasets (checksum);
CREATE INDEX datasets_unscreened ON datasets (id) WHERE NOT screened;
CREATE INDEX datasets_absent ON datasets (id) WHERE NOT present;
CREATE INDEX versions_by_checksum ON versions (checksum);
CREATE INDEX uploads_by_path ON uploads (path);

-- A few hashed rows of each table, by which it is recognized under another name.
CREATE TABLE samples (
    dataset TEXT PRIMARY KEY REFERENCES datasets,
    cells   BLOB NOT NULL
);

-- The restrictions of another place, present and future, hold for the dataset too.
CREATE TABLE holds (
    dataset  TEXT NOT NULL REFERENCES datasets,
    why      TEXT NOT NULL,  -- a `Why`
    source   TEXT NOT NULL,  -- the place's file or folder
    path     TEXT NOT NULL,  -- the same, or a sheet of it
    released INTEGER NOT NULL DEFAULT false,
    PRIMARY KEY (dataset, why, source, path)
);
CREATE INDEX holds_by_source ON holds (source);
CREATE INDEX holds_by_path ON holds (path);

-- The same for one version that a release did not cover, which a rollback or a download could show.
CREATE TABLE withheld_versions (
    dataset  TEXT NOT NULL REFERENCES datasets,
    checksum TEXT NOT NULL,
    source   TEXT NOT NULL,
    path     TEXT NOT NULL,
    PRIMARY KEY (dataset, checksum, source, path)
);

-- Versions of uploads that a run may have published, but that the restored backup did not have.
CREATE TABLE unrestored_versions (
    dataset  TEXT NOT NULL REFERENCES datasets,
    checksum TEXT NOT NULL,
    PRIMARY KEY (dataset, checksum)
);

CREATE TABLE released_versions (
    dataset  TEXT NOT NULL REFERENCES datasets,
    checksum TEXT NOT NULL,
    PRIMARY KEY (dataset, checksum)
);

-- A dataset that arrives at or under `place` gets a hold: that is the new name of a restricted folder.
CREATE TABLE renamed_places (
    place  TEXT NOT NULL,
    source TEXT NOT NULL,
    path   TEXT NOT NULL,
    PRIMARY KEY (place, source, path)
);

-- Blocks of hashed rows: those that restricted datasets have held, and those that an administrator released.
CREATE TABLE fingerprints (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    dataset  TEXT NOT NULL REFERENCES datasets,
    released INTEGER NOT NULL,
    names    BLOB NOT NULL,  -- a 32-bit hash of each column's name
    cells    BLOB NOT NULL   -- and of each cell, row by row
);
CREATE INDEX fingerprints_by_dataset ON fingerprints (dataset);
CREATE TABLE fingerprint_values (
    value       INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    PRIMARY KEY (value, fingerprint)
) WITHOUT ROWID;
CREATE TABLE fingerprinted_versions (
    dataset  TEXT NOT NULL REFERENCES datasets,
    checksum TEXT NOT NULL,
    PRIMARY KEY (dataset, checksum)
);

-- `origins` did not say where a file's name ends and a sheet's begins, so every "#" is taken as that point.
INSERT OR IGNORE INTO renamed_places
WITH RECURSIVE cuts (place, path, length) AS (
    SELECT path, origin, 0 FROM origins
    UNION ALL
    SELECT place, path, length + instr(substr(path, length + 1), '#') FROM cuts WHERE instr(substr(path, length + 1), '#')
)
SELECT place, CASE length WHEN 0 THEN path ELSE substr(path, 1, length - 1) END, path FROM cuts;

INSERT OR IGNORE INTO holds (dataset, why, source, path)
SELECT d.id, 'inherited', r.source, r.path FROM renamed_places r JOIN datasets d ON d.path = r.place
UNION ALL
SELECT d.id, 'inherited', r.source, r.path
FROM renamed_places r JOIN datasets d ON d.path >= r.place || '/' AND d.path < r.place || '0'
UNION ALL
SELECT d.id, 'inherited', r.source, r.path
FROM renamed_places r JOIN datasets d ON d.path >= r.place || '#' AND d.path < r.place || '$'
UNION ALL  -- a rule on "notes" also covered the file "notes#2.csv"
SELECT d.id, 'inherited', r.path, r.path
FROM restrictions r JOIN datasets d ON d.path >= r.path || '#' AND d.path < r.path || '$' AND d.source != r.path
UNION ALL  -- and a rule on "a.json#b" the part "b/c"
SELECT d.id, 'inherited', r.path, r.path
FROM restrictions r JOIN datasets d ON d.path >= r.path || '/' AND d.path < r.path || '0' AND d.source < r.path || '/';

-- An upload's versions were recorded only once a run had seen them. An older one may have had any of the sheets.
INSERT INTO versions
SELECT d.id, u.checksum, u.size, 0, u.at FROM uploads u JOIN datasets d ON d.source = u.path
WHERE NOT EXISTS (SELECT 1 FROM versions WHERE dataset = d.id AND checksum = u.checksum)
  AND (u.id < (SELECT max(id) FROM uploads WHERE path = u.path) OR d.present);
UPDATE datasets SET screened = false WHERE checksum = '';

DROP TRIGGER remember_origin;
DROP TABLE origins
