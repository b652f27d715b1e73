"""Add the dashboard's login sessions, invitations, and the schedule of backups."""

from alembic import op

revision = "0032"
down_revision = "0031"

SCHEMA = """
CREATE TABLE psr.login_session (
    digest      bytea PRIMARY KEY CHECK (length(digest) = 32),
    member      text REFERENCES psr.member ON DELETE CASCADE,
    credentials bytea NOT NULL CHECK (length(credentials) < 32768),
    expires_at  timestamptz NOT NULL
);
COMMENT ON TABLE psr.login_session IS 'One row per browser that is signed in to the dashboard.';
COMMENT ON COLUMN psr.login_session.digest IS 'A one-way digest of the browser''s cookie.';
COMMENT ON COLUMN psr.login_session.member IS 'The user. NULL for the owner.';
COMMENT ON COLUMN psr.login_session.credentials IS
    'The name and password, encrypted with a key that only the browser''s cookie gives.';
COMMENT ON COLUMN psr.login_session.expires_at IS 'When the login ends, unless it is used before.';

CREATE TABLE psr.invitation (
    member     text PRIMARY KEY REFERENCES psr.member ON DELETE CASCADE,
    digest     bytea NOT NULL UNIQUE,
    invited_by text REFERENCES psr.member ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE psr.invitation IS 'One row per user who has a link with which to set a password.';
COMMENT ON COLUMN psr.invitation.member IS 'The user.';
COMMENT ON COLUMN psr.invitation.digest IS 'The SHA-256 digest of the code in the link.';
COMMENT ON COLUMN psr.invitation.invited_by IS 'The administrator. NULL for the owner.';
COMMENT ON COLUMN psr.invitation.expires_at IS 'When the link stops working.';

CREATE TABLE psr.backup_schedule (
    interval_days integer NOT NULL CHECK (interval_days >= 0),
    max_count     integer NOT NULL CHECK (max_count > 0)
);
CREATE UNIQUE INDEX backup_schedule_has_one_row ON psr.backup_schedule ((true));
COMMENT ON TABLE psr.backup_schedule IS 'One row, if the default schedule of backups was changed.';
COMMENT ON COLUMN psr.backup_schedule.interval_days IS 'The days between backups. 0 disables them.';
COMMENT ON COLUMN psr.backup_schedule.max_count IS 'How many scheduled backups are retained.';
"""


def upgrade() -> None:
    op.execute(SCHEMA)
