-- The schema of the first release, which is version 11.
-- Times are Unix milliseconds. What is searched for has a column of its own, and the whole value is beside it as JSON.

CREATE TABLE commands (
  id      INTEGER PRIMARY KEY,
  command TEXT NOT NULL
);

CREATE TABLE jobs (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  state       TEXT NOT NULL,
  team        TEXT NOT NULL,
  user        TEXT NOT NULL,
  name        TEXT NOT NULL,
  array_id    INTEGER,
  array_index INTEGER,
  ended       INTEGER,
  command     INTEGER NOT NULL REFERENCES commands,
  record      TEXT NOT NULL,
  log_pruned  INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_end ON jobs (ended);
CREATE INDEX jobs_by_array ON jobs (array_id, array_index) WHERE array_id IS NOT NULL;
CREATE INDEX jobs_with_logs ON jobs (ended) WHERE ended IS NOT NULL AND NOT log_pruned;
-- Without it, deleting a command would search all jobs for one that refers to it.
CREATE INDEX jobs_by_command ON jobs (command);
-- All that a list of jobs is filtered by, so that a search of the whole history reads no record that it leaves out.
CREATE INDEX jobs_in_brief ON jobs (id, state, team, user, name);

CREATE TABLE runs (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  job       INTEGER NOT NULL REFERENCES jobs,
  ended     INTEGER,
  exit_code INTEGER,
  run       TEXT NOT NULL,
  totalled  INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_job ON runs (job);
CREATE INDEX runs_by_end ON runs (ended);
CREATE INDEX runs_to_total ON runs (id) WHERE NOT totalled;

CREATE TABLE policies (
  version INTEGER PRIMARY KEY,
  applied INTEGER NOT NULL,
  user    TEXT NOT NULL,
  source  TEXT NOT NULL,
  text    TEXT NOT NULL
);

-- Small values that are always read and written whole.
CREATE TABLE documents (
  name     TEXT PRIMARY KEY,
  document TEXT NOT NULL
);

-- A token itself is never stored: only its SHA-256.
CREATE TABLE tokens (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  hash       TEXT NOT NULL UNIQUE,
  name       TEXT NOT NULL,
  user       TEXT NOT NULL,
  role       TEXT NOT NULL,
  created    INTEGER NOT NULL,
  created_by TEXT NOT NULL,
  by_owner   INTEGER NOT NULL,
  expires    INTEGER NOT NULL,
  revoked    INTEGER
);

CREATE TABLE audit (
  id     INTEGER PRIMARY KEY AUTOINCREMENT,
  time   INTEGER NOT NULL,
  user   TEXT NOT NULL,
  via    TEXT NOT NULL,
  action TEXT NOT NULL,
  text   TEXT NOT NULL
);
CREATE INDEX audit_by_time ON audit (time);

CREATE TABLE events (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  time    INTEGER NOT NULL,
  kind    TEXT NOT NULL,
  job     INTEGER,
  team    TEXT NOT NULL,
  user    TEXT NOT NULL,
  message TEXT NOT NULL,
  details TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (time);

CREATE TABLE idempotency_keys (
  job    INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  user   TEXT NOT NULL,
  key    TEXT NOT NULL,
  digest TEXT NOT NULL,
  UNIQUE (user, key)
);

-- Kept by triggers, so that a submission need not count.
CREATE TABLE waiting_jobs (
  user  TEXT PRIMARY KEY,
  count INTEGER NOT NULL
);

CREATE TRIGGER count_new_job AFTER INSERT ON jobs WHEN new.state = 'waiting' BEGIN
  INSERT INTO waiting_jobs VALUES (new.user, 1) ON CONFLICT (user) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER count_changed_job AFTER UPDATE OF state ON jobs WHEN (old.state = 'waiting') <> (new.state = 'waiting')
BEGIN
  UPDATE waiting_jobs SET count = count + iif(new.state = 'waiting', 1, -1) WHERE user = new.user;
END;

-- What was measured of each run's GPUs. A run of which nothing is known has no row.
CREATE TABLE run_activity (
  run             INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  measured        INTEGER NOT NULL,  -- GPU-milliseconds for which activity is known.
  active          INTEGER NOT NULL,  -- Of those, the ones in which a GPU was at work.
  peak_memory     INTEGER,           -- The most bytes seen in use on one GPU.
  -- Where its unused time went, in GPU-milliseconds. See model/activity.hpp.
  idle            INTEGER NOT NULL DEFAULT 0,
  set_up          INTEGER NOT NULL DEFAULT 0,
  on_storage      INTEGER NOT NULL DEFAULT 0,
  on_network      INTEGER NOT NULL DEFAULT 0,
  memory_measured INTEGER NOT NULL DEFAULT 0,
  memory_used     INTEGER NOT NULL DEFAULT 0  -- In bytes times GPU-hours.
);

CREATE TABLE webhooks (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  url        TEXT NOT NULL,
  secret     TEXT NOT NULL,
  kinds      TEXT NOT NULL,               -- Of the events that it gets, with spaces between them.
  created    INTEGER NOT NULL,
  created_by TEXT NOT NULL,
  cursor     INTEGER NOT NULL,            -- No event up to this one is still owed to it.
  dropped    INTEGER NOT NULL DEFAULT 0,
  failing    INTEGER NOT NULL DEFAULT 0,
  failed_at  INTEGER,
  failure    TEXT NOT NULL DEFAULT '',
  test       TEXT NOT NULL DEFAULT 'none',
  test_error TEXT NOT NULL DEFAULT ''
);

-- Each run is added to both tables of totals once, soon after its end, so pruning it takes nothing from them.
-- GPU times are in milliseconds.
CREATE TABLE daily_totals (
  day       TEXT NOT NULL,  -- 2027-03-01, in the policy's zone.
  team      TEXT NOT NULL,
  user      TEXT NOT NULL,
  pool      TEXT NOT NULL,
  runs      INTEGER NOT NULL,
  allocated INTEGER NOT NULL,
  charged   INTEGER NOT NULL,
  measured  INTEGER NOT NULL,
  active    INTEGER NOT NULL,
  PRIMARY KEY (day, team, user, pool)
) WITHOUT ROWID;

CREATE TABLE team_totals (
  team      TEXT NOT NULL,
  outcome   TEXT NOT NULL,
  runs      INTEGER NOT NULL,
  allocated INTEGER NOT NULL,
  charged   INTEGER NOT NULL,
  measured  INTEGER NOT NULL,
  active    INTEGER NOT NULL,
  PRIMARY KEY (team, outcome)
) WITHOUT ROWID;

-- How many jobs have ever ended in each state.
CREATE TABLE ended_jobs (
  state TEXT PRIMARY KEY,
  count INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER count_job_that_never_waited AFTER INSERT ON jobs WHEN new.ended IS NOT NULL BEGIN
  INSERT INTO ended_jobs VALUES (new.state, 1) ON CONFLICT (state) DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER count_ended_job AFTER UPDATE OF ended ON jobs WHEN old.ended IS NULL AND new.ended IS NOT NULL BEGIN
  INSERT INTO ended_jobs VALUES (new.state, 1) ON CONFLICT (state) DO UPDATE SET count = count + 1;
END;

-- A histogram of the times from submission to first start. A wait counts in the first row that it fits.
CREATE TABLE waits (
  at_most INTEGER PRIMARY KEY,
  count   INTEGER NOT NULL DEFAULT 0,
  total   INTEGER NOT NULL DEFAULT 0
);
INSERT INTO waits (at_most) VALUES (1000), (10000), (60000), (300000), (900000), (3600000), (14400000), (43200000),
  (86400000), (259200000), (9223372036854775807);

CREATE TRIGGER count_wait AFTER INSERT ON runs WHEN json_extract(new.run, '$.attempt') = 1 BEGIN
  UPDATE waits SET count = count + 1, total = total + job.wait
  FROM (SELECT max(json_extract(new.run, '$.start') - json_extract(record, '$.job.submitted'), 0) AS wait
        FROM jobs WHERE id = new.job) AS job
  WHERE at_most = (SELECT min(at_most) FROM waits WHERE at_most >= job.wait);
END;

-- For each service and each slot of time, the highest sample of its demand, and the last.
CREATE TABLE demand (
  service   TEXT NOT NULL,
  slot      INTEGER NOT NULL,
  peak      REAL NOT NULL,
  last_time INTEGER NOT NULL,
  last      REAL NOT NULL,
  PRIMARY KEY (service, slot)
) WITHOUT ROWID;
CREATE INDEX demand_by_slot ON demand (slot);

-- What a cluster's manager calls each job. A name may be used again, once the job that had it is no longer current.
CREATE TABLE outside_jobs (
  job      INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  name     TEXT NOT NULL,
  priority INTEGER NOT NULL,
  current  INTEGER NOT NULL
);
CREATE INDEX outside_jobs_by_name ON outside_jobs (name);
CREATE INDEX outside_jobs_that_are_current ON outside_jobs (job) WHERE current;

-- What the nodes and the orders were, from each time that they changed.
CREATE TABLE annals (
  subject TEXT NOT NULL,
  time    INTEGER NOT NULL,
  value   TEXT NOT NULL,
  PRIMARY KEY (subject, time)
);

-- The page's sessions, and the login links that lead to them. Secrets are stored as their SHA-256.
-- Each rests on one of token, admin_token and unix_user.
CREATE TABLE sessions (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  hash        TEXT NOT NULL UNIQUE,
  key_hash    TEXT NOT NULL,
  token       INTEGER REFERENCES tokens,
  admin_token TEXT NOT NULL,
  unix_user   INTEGER,
  expires     INTEGER NOT NULL
);

-- A month gets its row as soon as it has prices. It is drawn up from the runs until it is closed.
CREATE TABLE bills (
  month    INTEGER PRIMARY KEY,  -- 202703
  begins   INTEGER NOT NULL,
  ends     INTEGER NOT NULL,
  timezone TEXT NOT NULL,
  closed   INTEGER,
  -- From the closing on.
  billed_from INTEGER,
  currency    TEXT,
  notes       TEXT               -- One on each line.
);

-- They are written a few at a time, and count only once their month is closed.
CREATE TABLE bill_lines (
  month       INTEGER NOT NULL REFERENCES bills,
  position    INTEGER NOT NULL,
  team        TEXT NOT NULL,
  kind        TEXT NOT NULL,
  job         TEXT NOT NULL,
  attempt     INTEGER NOT NULL,
  name        TEXT NOT NULL,
  user        TEXT NOT NULL,
  project     TEXT NOT NULL,
  tier        TEXT NOT NULL,
  reservation TEXT NOT NULL,
  pool        TEXT NOT NULL,
  model       TEXT NOT NULL,
  begins      INTEGER NOT NULL,
  ends        INTEGER NOT NULL,
  gpu_time    INTEGER NOT NULL,
  price       INTEGER NOT NULL,  -- In millionths.
  cost        INTEGER NOT NULL,  -- In cents.
  PRIMARY KEY (month, position)
) WITHOUT ROWID;

-- Requests for exceptions, and what became of each.
CREATE TABLE requests (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  team      TEXT NOT NULL,
  asked_by  TEXT NOT NULL,
  reason    TEXT NOT NULL,
  exception TEXT NOT NULL,
  due       INTEGER,  -- When it next changes by itself, while it is open.
  closed    INTEGER
);
CREATE INDEX requests_by_due ON requests (due) WHERE due IS NOT NULL;

CREATE TABLE request_steps (
  request  INTEGER NOT NULL REFERENCES requests,
  number   INTEGER NOT NULL,
  time     INTEGER NOT NULL,
  state    TEXT NOT NULL,
  taken_by TEXT NOT NULL,
  note     TEXT NOT NULL,
  PRIMARY KEY (request, number)
);

-- The demand inventory.
CREATE TABLE needs (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  project     TEXT NOT NULL,
  team        TEXT NOT NULL,
  gpu_models  TEXT NOT NULL,
  gpu_time    INTEGER NOT NULL,
  concurrency INTEGER,
  gpu_memory  INTEGER NOT NULL,
  data        TEXT NOT NULL,
  start       INTEGER,
  deadline    INTEGER NOT NULL,
  stated_by   TEXT NOT NULL
);

-- How many of the jobs that have ended are still kept.
CREATE TABLE past_jobs (
  team  TEXT NOT NULL,
  user  TEXT NOT NULL,
  state TEXT NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (team, user, state)
) WITHOUT ROWID;

CREATE TRIGGER keep_job_that_never_waited AFTER INSERT ON jobs WHEN new.ended IS NOT NULL BEGIN
  INSERT INTO past_jobs VALUES (new.team, new.user, new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER keep_ended_job AFTER UPDATE OF ended ON jobs WHEN old.ended IS NULL AND new.ended IS NOT NULL BEGIN
  INSERT INTO past_jobs VALUES (new.team, new.user, new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER forget_pruned_job AFTER DELETE ON jobs WHEN old.ended IS NOT NULL BEGIN
  UPDATE past_jobs SET count = count - 1 WHERE (team, user, state) = (old.team, old.user, old.state);
END;
