-- A session is known by its key alone. Its cookie, which a browser gave to every port of the host, is worth nothing.
ALTER TABLE sessions ADD COLUMN is_link INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET is_link = 1 WHERE key_hash = '';
UPDATE sessions SET hash = key_hash WHERE NOT is_link;
ALTER TABLE sessions DROP COLUMN key_hash;
