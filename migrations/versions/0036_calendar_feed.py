"""Add the calendar feeds of plans."""

from alembic import op

revision = "0036"
down_revision = "0035"

SCHEMA = """
CREATE TABLE psr.calendar_feed (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    athlete_id integer NOT NULL REFERENCES psr.athlete ON DELETE CASCADE,
    member     text REFERENCES psr.member ON DELETE CASCADE,
    digest     bytea NOT NULL UNIQUE CHECK (length(digest) = 32),
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX calendar_feed_by_athlete ON psr.calendar_feed (athlete_id);
COMMENT ON TABLE psr.calendar_feed IS 'One row per private link to an athlete''s plan.';
COMMENT ON COLUMN psr.calendar_feed.id IS 'Key.';
COMMENT ON COLUMN psr.calendar_feed.athlete_id IS 'The athlete whose plan it carries.';
COMMENT ON COLUMN psr.calendar_feed.member IS
    'The user who created it, and whose rights it has. NULL for the owner.';
COMMENT ON COLUMN psr.calendar_feed.digest IS 'The SHA-256 digest of the token in the link.';
COMMENT ON COLUMN psr.calendar_feed.created_at IS 'When it was created.';
"""


def upgrade() -> None:
    op.execute(SCHEMA)
