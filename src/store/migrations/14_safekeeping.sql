-- An environment holds its user's tokens, and is erased when the last job that shares its command ends.
-- Without the index, the end of each job of an array would look at all the others.
CREATE INDEX unended_jobs_of_arrays ON jobs (array_id) WHERE array_id IS NOT NULL AND ended IS NULL;

CREATE TRIGGER erase_environment AFTER UPDATE OF ended ON jobs
WHEN old.ended IS NULL AND new.ended IS NOT NULL AND NOT EXISTS
  (SELECT 1 FROM jobs INDEXED BY unended_jobs_of_arrays WHERE array_id = new.array_id AND ended IS NULL)
BEGIN
  UPDATE commands SET command = json_remove(command, '$.environment') WHERE id = new.command AND json_valid(command);
END;

-- The jobs of an array are then all alike, so the first speaks for them.
CREATE TRIGGER erase_unused_environment AFTER INSERT ON jobs
WHEN new.ended IS NOT NULL AND new.id = coalesce(new.array_id, new.id)
BEGIN
  UPDATE commands SET command = json_remove(command, '$.environment') WHERE id = new.command;
END;

-- The server erases these, since that takes more than a transaction may do.
INSERT INTO documents SELECT 'has_old_environments', '' FROM commands LIMIT 1;

-- The Unix id of a token's user, if they have had an account. It is -1 until the server has looked it up.
ALTER TABLE tokens ADD COLUMN account INTEGER;
-- Whoever came through the socket with a name, and not a bare number, had one.
UPDATE tokens SET account = -1 WHERE user GLOB '*[^0-9]*' AND user IN (SELECT user FROM audit WHERE via = 'socket');
-- Whose `unix_user` was at the login. An id may pass to somebody else.
ALTER TABLE sessions ADD COLUMN unix_name TEXT NOT NULL DEFAULT '';

-- Ids that were passed over after a restore or a repair, since jobs that are forgotten may have had them.
CREATE TABLE skipped_jobs (
  first INTEGER PRIMARY KEY,
  last  INTEGER NOT NULL
);
