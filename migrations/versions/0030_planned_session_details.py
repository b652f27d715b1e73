"""Store the sport, distance, category, example and lock of a planned session."""

from alembic import op

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE psr.planned_session
            ADD sport text,
            ADD distance_m double precision CHECK (distance_m >= 0 AND distance_m < 'Infinity'),
            ADD category text
                CHECK (category IN ('easy', 'long', 'tempo', 'intervals', 'strength', 'race')),
            ADD structure text,
            ADD example_day date,
            ADD is_locked boolean;
        COMMENT ON COLUMN psr.planned_session.sport IS 'The sport, such as running.';
        COMMENT ON COLUMN psr.planned_session.distance_m IS 'Intended distance in metres.';
        COMMENT ON COLUMN psr.planned_session.category IS
            'easy, long, tempo, intervals, strength or race. NULL for rest, or if unknown.';
        COMMENT ON COLUMN psr.planned_session.structure IS 'The repetitions, such as 6 × 4 min.';
        COMMENT ON COLUMN psr.planned_session.example_day IS
            'The day of the logged session that it is modelled on.';
        COMMENT ON COLUMN psr.planned_session.is_locked IS
            'If true for any session of a day, a new proposal leaves that day unchanged.';
    """)
