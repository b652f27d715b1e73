"""Limits of flags that also apply to athletes who are added later."""

from alembic import op

revision = "0037"
down_revision = "0036"


def upgrade() -> None:
    op.execute("""
CREATE TABLE psr.flag_default (
    member    text,
    signal    text NOT NULL CHECK (signal ~ '^((all|load|form|silence|readings)$|reading:.)'),
    max_score double precision CHECK (max_score BETWEEN 1 AND 10),
    minimum   double precision CHECK (abs(minimum) < 'Infinity'),
    maximum   double precision CHECK (abs(maximum) < 'Infinity' AND maximum >= minimum),
    is_muted  boolean NOT NULL DEFAULT false,
    set_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    UNIQUE NULLS NOT DISTINCT (member, signal)
);
COMMENT ON TABLE psr.flag_default IS
    'One row per user and signal whose limits that user has set for everyone in their squad.';
COMMENT ON COLUMN psr.flag_default.member IS 'Whose squad it applies to. NULL for the owner.';
COMMENT ON COLUMN psr.flag_default.signal IS 'The signal, as in psr.flag_limit.';
COMMENT ON COLUMN psr.flag_default.max_score IS 'As in psr.flag_limit.';
COMMENT ON COLUMN psr.flag_default.minimum IS 'As in psr.flag_limit.';
COMMENT ON COLUMN psr.flag_default.maximum IS 'As in psr.flag_limit.';
COMMENT ON COLUMN psr.flag_default.is_muted IS 'As in psr.flag_limit.';
COMMENT ON COLUMN psr.flag_default.set_at IS 'When it was set. The latest applies.';
""")
