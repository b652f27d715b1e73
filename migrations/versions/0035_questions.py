"""Add the morning questions, the receipts of queued entries, and marks in the history."""

from alembic import op

revision = "0035"
down_revision = "0034"


def upgrade() -> None:
    op.execute("""
CREATE TABLE psr.morning_question (
    athlete_id       integer NOT NULL REFERENCES psr.athlete ON DELETE CASCADE,
    measure          text NOT NULL,
    position         integer,
    label            text NOT NULL,
    hint             text,
    minimum          double precision CHECK (abs(minimum) < 'Infinity'),
    maximum          double precision CHECK (abs(maximum) < 'Infinity' AND maximum > minimum),
    is_rating        boolean NOT NULL DEFAULT false
                     CHECK (NOT is_rating OR (maximum - minimum <= 10) IS TRUE),
    injury_threshold double precision,
    source_file_id   integer REFERENCES psr.source_file ON DELETE CASCADE,
    PRIMARY KEY (athlete_id, measure)
);
COMMENT ON TABLE psr.morning_question IS
    'One row per athlete and measure that a coach has chosen for the morning questions.';
COMMENT ON COLUMN psr.morning_question.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.morning_question.measure IS 'The measure of its answers in psr.readiness.';
COMMENT ON COLUMN psr.morning_question.position IS
    'Its order on the page. NULL if it is no longer asked; its earlier answers still count.';
COMMENT ON COLUMN psr.morning_question.label IS 'The text of the question.';
COMMENT ON COLUMN psr.morning_question.hint IS 'The unit, or the meaning of the scale''s ends.';
COMMENT ON COLUMN psr.morning_question.minimum IS 'The lowest answer that is accepted.';
COMMENT ON COLUMN psr.morning_question.maximum IS 'The highest answer that is accepted.';
COMMENT ON COLUMN psr.morning_question.is_rating IS 'Whether each whole number has a button.';
COMMENT ON COLUMN psr.morning_question.injury_threshold IS
    'An answer of at least this value reports an injury.';
COMMENT ON COLUMN psr.morning_question.source_file_id IS 'The export that it came from, if any.';

CREATE TABLE psr.entry_receipt (
    athlete_id integer NOT NULL REFERENCES psr.athlete ON DELETE CASCADE,
    entry_key  text NOT NULL CHECK (length(entry_key) <= 64),
    PRIMARY KEY (athlete_id, entry_key)
);
COMMENT ON TABLE psr.entry_receipt IS
    'One row per saved entry of the Today page, so that sending it again changes nothing.';
COMMENT ON COLUMN psr.entry_receipt.athlete_id IS 'The athlete.';
COMMENT ON COLUMN psr.entry_receipt.entry_key IS 'The random key that the browser gave the entry.';

ALTER TABLE psr.correction
    DROP CONSTRAINT correction_table_name_check,
    ADD CONSTRAINT correction_table_name_check
        CHECK (table_name IN ('exercise', 'result', 'test_result', 'readiness', 'mark'));
COMMENT ON TABLE psr.correction IS
    'One row per change by hand to a session, result, test, reading or mark.';
""")
