-- A version that could not be read as the tables it replaced used to be accepted. It is kept, but passed over.
ALTER TABLE uploads ADD COLUMN unreadable INTEGER NOT NULL DEFAULT false;

WITH graded AS (  -- 2 with a table, 1 for a document, 0 if nothing could be read
    SELECT u.id, u.path, u.retired, max(
        (json_extract(t.value, '$.status') = 'ok') * (1 + (json_extract(t.value, '$.parquet') != ''))
    ) AS grade
    FROM uploads u, json_each(u.tables) t GROUP BY u.id
)
UPDATE uploads SET unreadable = true WHERE id IN (
    SELECT new.id FROM graded new JOIN graded old
    ON old.path = new.path AND old.id < new.id AND old.grade > new.grade AND NOT old.retired
)
