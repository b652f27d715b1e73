"""The sensor of a recording, and the grade and time of its steady seconds."""

from alembic import op

revision = "0033"
down_revision = "0032"

SCHEMA = """
ALTER TABLE psr.recording
    ADD sensor        text,
    ADD steady_grade  double precision,
    ADD steady_time_s double precision;
COMMENT ON COLUMN psr.recording.sensor IS
    'The model of the device, and whether it had an external heart-rate sensor. No serial number.';
COMMENT ON COLUMN psr.recording.steady_grade IS 'The mean absolute grade of its steady seconds.';
COMMENT ON COLUMN psr.recording.steady_time_s IS
    'The mean time of its steady seconds, in active seconds from the start.';
COMMENT ON COLUMN psr.recording.steady_heart_rate_bpm IS
    'The mean heart rate of its steady seconds, corrected for drift.';
"""


def upgrade() -> None:
    op.execute(SCHEMA)
