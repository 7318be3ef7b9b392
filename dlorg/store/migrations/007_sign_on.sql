-- An account of single sign-on has an issuer, a subject and an empty password. A local account has neither of the two.
ALTER TABLE users ADD COLUMN issuer TEXT NOT NULL DEFAULT '';
ALTER TABLE users ADD COLUMN subject TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE issuer != '';

-- The provider cannot be asked about an API token's owner, so the tokens work only until then. Each login renews it.
ALTER TABLE users ADD COLUMN confirmed_until REAL;

ALTER TABLE users ADD COLUMN disabled INTEGER NOT NULL DEFAULT false
