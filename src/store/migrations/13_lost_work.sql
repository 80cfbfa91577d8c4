-- The part of each GPU time whose work a stop or a node's failure destroyed. It was not recorded before.
ALTER TABLE daily_totals ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;
ALTER TABLE team_totals ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bill_lines ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;

-- A closed bill never changes. What a wrong price in it came to is charged or credited in a later month.
CREATE TABLE corrections (
  id        INTEGER PRIMARY KEY,
  month     INTEGER NOT NULL REFERENCES bills,  -- Whose price was wrong.
  billed_in INTEGER NOT NULL REFERENCES bills,
  time      INTEGER NOT NULL,
  user      TEXT NOT NULL,
  reason    TEXT NOT NULL,
  was       INTEGER NOT NULL,                   -- In millionths: of a GPU-hour, or of a month.
  price     INTEGER NOT NULL
);

CREATE TABLE corrected_lines (
  correction   INTEGER NOT NULL REFERENCES corrections,
  position     INTEGER NOT NULL,  -- In the bill_lines of its month.
  price_change INTEGER NOT NULL,  -- Of a GPU-hour, in millionths.
  cost_change  INTEGER NOT NULL,  -- In cents.
  PRIMARY KEY (correction, position)
) WITHOUT ROWID;
