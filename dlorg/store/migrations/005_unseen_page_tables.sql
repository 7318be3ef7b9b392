-- A page's name cannot tell of a table that was hidden from the person who wrote it.
ALTER TABLE page_tables ADD COLUMN unseen INTEGER NOT NULL DEFAULT false;
