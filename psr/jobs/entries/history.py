"""List and revert manual changes."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from psr.errors import ConflictError, NotFoundError
from psr.jobs.activities.overrides import find_successor_ids
from psr.jobs.entries.crud import begin_manual_change, get_entry_table
from psr.loaders.form_entry import FORMS, format_entry
from psr.store.connection import Connection, translate_database_errors
from psr.store.queries.name_lookup import find_athlete
from psr.store.writes import entered_rows, manual_entries, manual_overrides
from psr.store.writes.manual_entries import Correction, list_corrections
from psr.store.writes.manual_overrides import RowValues
from psr.store.writes.mark_changes import record_mark_changes, revert_mark_change
from psr.store.writes.table_specs import LOADABLE_SPECS

MATCH_LABELS = {"": "matched automatically", "join": "joined", "separate": "separate"}


@dataclass(frozen=True)
class ManualChange:
    """`old` and `new` are the row's fields as text; `changed` names those that a correction set."""

    id: int
    athlete_id: int
    kind: str
    row_id: int
    action: str
    old: dict[str, str]
    new: dict[str, str]
    changed: list[str]
    who: str
    when: datetime
    takes_back: int | None
    taken_back: bool
    row_exists: bool

    @property
    def day(self) -> date:
        """The day of the changed row."""
        return date.fromisoformat((self.new or self.old)["day"])


def list_changes(
    connection: Connection, athlete: str | None, limit: int | None = None, offset: int = 0
) -> list[ManualChange]:
    """Return the changes to the rows of `athlete`, newest first."""
    athlete_id = find_athlete(connection, athlete).id
    successor_ids = find_successor_ids(connection, athlete_id)
    changes = list_corrections(connection, athlete_id=athlete_id, limit=limit, offset=offset)
    return [_build_change(_follow_merge(change, successor_ids)) for change in changes]


def list_row_changes(connection: Connection, kind: str, row_id: int) -> list[ManualChange]:
    """Return the changes to `row_id`, newest first, including those from before a merge."""
    table = get_entry_table(kind)
    rows = manual_entries.read_rows(connection, table, row_id=row_id) if kind == "session" else []
    successor_ids = find_successor_ids(connection, rows[0]["athlete_id"]) if rows else {}
    return list(map(_build_change, _read_row_history(connection, table, row_id, successor_ids)))


def revert_change(connection: Connection, change_id: int) -> ManualChange:
    """Revert and return the change `change_id`. The reversal is recorded as a change too."""
    if not (matches := list_corrections(connection, correction_id=change_id)):
        raise NotFoundError(f"There is no change {change_id}.", parameter="number", value=change_id)
    requested, table, athlete_id = matches[0], matches[0].table_name, matches[0].athlete_id
    if table == "mark":
        _revert_mark_change(connection, athlete_id, change_id)
        return _build_change(requested)
    with begin_manual_change(connection, table, athlete_id, takes_back=change_id):
        successor_ids = find_successor_ids(connection, athlete_id) if table == "exercise" else {}
        row_id = _follow_merge(requested, successor_ids).row_id
        history = _read_row_history(connection, table, row_id, successor_ids)
        # Unlike `requested`, this is read under the lock, and has tokens for hidden comments.
        change = next(other for other in history if other.id == change_id)
        if change.taken_back:
            raise _build_conflict(change, "That change has been taken back already.")
        rows = manual_entries.read_rows(connection, table, row_id=row_id)
        row = next((row for row in rows if row["athlete_id"] == athlete_id), None)
        is_entry = _find_original(change, history).action == "add"
        active = _list_active_changes(history, change_id)
        if change.action == "delete":
            _revert_deletion(connection, change, is_entry, row_exists=row is not None)
        elif row is None:
            cause = "That {kind} has been deleted or merged since, or its file has been undone."
            raise _build_conflict(change, cause)
        elif change.action == "correct":
            earlier = [other for other in active if other.id < change_id]
            if row_id != requested.row_id:
                change = _rebase_on_log(connection, change, row, earlier, active)
            _revert_correction(connection, change, row, earlier)
        elif is_entry:
            manual_entries.withdraw_entry(connection, requested, active)
        else:
            manual_entries.delete_added_row(connection, requested)
    return _build_change(replace(requested, row_id=row_id))


def _revert_mark_change(connection: Connection, athlete_id: int, change_id: int) -> None:
    with (
        translate_database_errors(),
        record_mark_changes(connection, athlete_id, change_id) as marks,
    ):
        (change,) = list_corrections(connection, correction_id=change_id)
        if change.taken_back:
            raise _build_conflict(change, "That change has been taken back already.")
        is_current = marks.get(change.row_id) == change.new_values
        if not (is_current and revert_mark_change(connection, change)):
            hint = "Take back the later change first."
            raise _build_conflict(change, "That {kind} has been changed again since.", hint)


def _revert_deletion(
    connection: Connection, deletion: Correction, is_entry: bool, *, row_exists: bool
) -> None:
    if entered_rows.has_replacement(
        connection, deletion.table_name, deletion.athlete_id, deletion.row_id, deletion.id
    ):
        cause = "That {kind} has been loaded or entered since, so it would count twice."
        raise _build_conflict(deletion, cause, "Correct the newer row, or take back its entry.")
    if is_entry:
        manual_entries.restore_entry(connection, deletion)
    elif row_exists:
        raise _build_conflict(deletion, "That {kind} has been restored already.")
    elif not manual_entries.restore_deleted_row(connection, deletion):
        cause = "No loaded file has that {kind} any more."
        raise _build_conflict(deletion, cause, "Enter it again.")


def _revert_correction(
    connection: Connection, correction: Correction, row: RowValues, earlier: list[Correction]
) -> None:
    new_values = correction.new_values or {}
    if any(row[column] != new_values[column] for column in correction.changed_columns):
        hint = "Take back the later change first, or correct it."
        raise _build_conflict(correction, "That {kind} has been changed again since.", hint)
    manual_entries.revert_correction(connection, correction, earlier)


def _rebase_on_log(
    connection: Connection,
    correction: Correction,
    row: RowValues,
    earlier: list[Correction],
    active: list[Correction],
) -> Correction:
    """Make `correction`, which predates the merge of `row`, revert to the log's values.

    A column that one of `earlier` corrects reverts to that correction instead.
    """
    logged = dict(row["typed"] or {})
    athlete_ids = [correction.athlete_id]
    for amendment in manual_overrides.read_amendments(
        connection, "exercise", athlete_ids, row["id"]
    ):
        logged |= amendment.loaded or {}
    for entry in (change.new_values or {} for change in active if change.action == "add"):
        logged |= {column: value for column, value in entry.items() if value is not None}
    columns = set(correction.changed_columns) - manual_entries.get_corrected_columns(earlier)
    old_values = dict(correction.old_values or {})
    if "comment" in columns and logged.get("comment", row["comment"]) != row["comment"]:
        old_values["comment"] = logged["comment"]
    if "intensity" in columns and logged.get("intensity") is not None:
        old_values |= {"intensity": logged["intensity"], "intensity_source": "typed"}
    return replace(correction, old_values=old_values)


def _follow_merge(change: Correction, successor_ids: dict[int, int]) -> Correction:
    """Return `change` with its session's current row id, if `successor_ids` has a new one."""
    if (change.table_name, change.action) == (
        "exercise",
        "correct",
    ) and change.row_id in successor_ids:
        return replace(change, row_id=successor_ids[change.row_id], row_exists=True)
    return change


def _read_row_history(
    connection: Connection, table: str, row_id: int, successor_ids: dict[int, int]
) -> list[Correction]:
    """Return the changes to `row_id` and the corrections under its former ids, newest first."""
    former_ids = [former_id for former_id in successor_ids if successor_ids[former_id] == row_id]
    changes = [
        _follow_merge(change, successor_ids)
        for stored_id in (row_id, *former_ids)
        for change in list_corrections(connection, row=(table, stored_id))
    ]
    return sorted((row for row in changes if row.row_id == row_id), key=lambda row: -row.id)


def _find_original(change: Correction, history: list[Correction]) -> Correction:
    """Follow `takes_back` from `change` to the change in `history` that reverts no other."""
    changes_by_id = {other.id: other for other in history}
    while change.takes_back in changes_by_id:
        change = changes_by_id.pop(change.takes_back)
    return change


def _list_active_changes(history: list[Correction], reverted_id: int) -> list[Correction]:
    """Return the original changes in `history` that apply once `reverted_id` is reverted."""
    inactive_ids: set[int | None] = {reverted_id}
    for change in history:  # A reversal is newer, so it precedes the change that it reverts.
        if change.id not in inactive_ids:
            inactive_ids.add(change.takes_back)
    return [change for change in history if not (change.takes_back or change.id in inactive_ids)]


def _build_conflict(change: Correction, cause: str, hint: str = "") -> ConflictError:
    """Return the error for `change`. `cause` can have the placeholder `{kind}`."""
    cause = cause.format(kind=LOADABLE_SPECS[change.table_name].noun)
    return ConflictError(cause, parameter="number", value=change.id, hint=hint)


def _format_mark(values: RowValues) -> dict[str, str]:
    texts = {name: values[name] or "" for name in ("kind", "last_day", "event", "reason")}
    return {"day": values["first_day"]} | texts


def _build_change(change: Correction) -> ManualChange:
    table, versions = change.table_name, (change.old_values or {}, change.new_values or {})
    format_row = _format_mark if table == "mark" else partial(format_entry, table)
    old, new = (format_row(values) if values else {} for values in versions)
    changed_fields = []
    if change.action == "correct" and table == "mark":
        changed_fields = ["reason"]
    elif change.action == "correct":
        changed_fields = [
            name
            for name, field in FORMS[table].items()
            if old[name] != new[name] or field.columns[0] in change.changed_columns
        ]
        if "match_override" in change.changed_columns:
            for texts, values in zip((old, new), versions, strict=True):
                texts["recording"] = MATCH_LABELS[
                    (values["match_override"] or "").partition(" ")[0]
                ]
            changed_fields.append("recording")
    return ManualChange(
        change.id, change.athlete_id, LOADABLE_SPECS[table].noun, change.row_id, change.action,
        old, new, changed_fields, change.who, change.made_at,
        change.takes_back, change.taken_back, change.row_exists,
    )  # fmt: skip
