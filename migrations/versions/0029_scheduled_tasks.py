"""Add the state of the scheduler's periodic tasks."""

from alembic import op

revision = "0029"
down_revision = "0028"

SCHEMA = """
CREATE TABLE psr.scheduled_task (
    name       text PRIMARY KEY,
    started_at timestamptz NOT NULL,
    error      text
);
COMMENT ON TABLE psr.scheduled_task IS 'One row per periodic task that has ended a run.';
COMMENT ON COLUMN psr.scheduled_task.name IS 'The task.';
COMMENT ON COLUMN psr.scheduled_task.started_at IS 'The start of the last run that ended.';
COMMENT ON COLUMN psr.scheduled_task.error IS 'Why that run failed. NULL if it succeeded.';
"""


def upgrade() -> None:
    op.execute(SCHEMA)
