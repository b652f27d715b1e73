"""Limits and dismissals of the squad's flags."""

from alembic import op

revision = "0031"
down_revision = "0030"


def upgrade() -> None:
    op.execute("""
CREATE TABLE psr.flag_limit (
    athlete_id     integer NOT NULL REFERENCES psr.athlete ON DELETE CASCADE,
    signal         text NOT NULL CHECK (signal ~ '^((all|load|form|silence|readings)$|reading:.)'),
    max_score      double precision CHECK (max_score BETWEEN 1 AND 10),
    minimum        double precision CHECK (abs(minimum) < 'Infinity'),
    maximum        double precision CHECK (abs(maximum) < 'Infinity' AND maximum >= minimum),
    is_muted       boolean NOT NULL DEFAULT false,
    source_file_id integer REFERENCES psr.source_file ON DELETE CASCADE,
    PRIMARY KEY (athlete_id, signal)
);
COMMENT ON TABLE psr.flag_limit IS 'One row per athlete and signal whose limits a coach has set.';
COMMENT ON COLUMN psr.flag_limit.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.flag_limit.signal IS
    'all, load, form, silence, readings (combined), or a measure, as in reading:hrv.';
COMMENT ON COLUMN psr.flag_limit.max_score IS
    'Standard deviations from the baseline that raise a flag; NULL for the default.';
COMMENT ON COLUMN psr.flag_limit.minimum IS 'A lower value raises a flag, in the signal''s unit.';
COMMENT ON COLUMN psr.flag_limit.maximum IS 'A higher value raises a flag, in the signal''s unit.';
COMMENT ON COLUMN psr.flag_limit.is_muted IS 'Whether the signal never raises a flag.';
COMMENT ON COLUMN psr.flag_limit.source_file_id IS 'The export that it came from, if any.';

CREATE TABLE psr.flag_dismissal (
    athlete_id     integer NOT NULL REFERENCES psr.athlete ON DELETE CASCADE,
    signal         text NOT NULL,
    day            date NOT NULL,
    score          double precision NOT NULL,
    source_file_id integer REFERENCES psr.source_file ON DELETE CASCADE,
    PRIMARY KEY (athlete_id, signal, day)
);
COMMENT ON TABLE psr.flag_dismissal IS 'One row per flag that a coach has dismissed.';
COMMENT ON COLUMN psr.flag_dismissal.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.flag_dismissal.signal IS 'The flag''s signal, as in psr.flag_limit.';
COMMENT ON COLUMN psr.flag_dismissal.day IS 'The date of the report that had the flag.';
COMMENT ON COLUMN psr.flag_dismissal.score IS 'The flag''s score then, in standard deviations.';
COMMENT ON COLUMN psr.flag_dismissal.source_file_id IS 'The export that it came from, if any.';
""")
