"""Read the inputs of a Fitness-Fatigue kernel, and read and write accepted kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from psr.errors import InvalidParameterError
from psr.store.connection import Connection
from psr.store.feature_catalog import SPECIFIERS, Aggregate, Specifier, build_type_specifiers
from psr.store.frames import read_frame
from psr.store.queries.features import list_training_types
from psr.store.queries.name_lookup import Athlete

MEASURES = ("load", "duration", "intensity", "count")
MIN_FRACTION_WITH_LOAD = 0.8


@dataclass(frozen=True)
class KernelInput:
    """A `measure` summed over the sessions that `specifier` selects, such as duration_int6789."""

    measure: str = "load"
    specifier: Specifier = SPECIFIERS[0]

    @property
    def name(self) -> str:
        return f"{self.measure}_{self.specifier.name}".rstrip("_")

    @property
    def words(self) -> str:
        if self.measure == "count":
            return Aggregate("count", None, self.specifier).description
        sessions = self.specifier.format_description("sessions")
        return f"{self.measure} of {sessions}" if self.specifier.name else self.measure

    @property
    def sql_key(self) -> tuple[str, str]:
        session_type = self.specifier.type
        return self.measure, f"type {session_type}" if session_type else self.specifier.name


def resolve_input(connection: Connection, athlete: Athlete, name: str | None) -> KernelInput:
    """Return the input `name`. The default is load, or duration if many sessions have no load."""
    if name is None:
        query = t"""SELECT count(load), count(duration) FROM psr.session
                    WHERE athlete_id = {athlete.id}"""
        load_count, duration_count = connection.execute(query).fetchall()[0]
        has_loads = load_count >= MIN_FRACTION_WITH_LOAD * duration_count
        return KernelInput("load" if has_loads else "duration")
    inputs = {candidate.name: candidate for candidate in _list_inputs(connection, athlete)}
    if match := inputs.get(name.strip().lower().removeprefix("sum_")):
        return match
    type_example = [key for key in inputs if inputs[key].specifier.type][:1]
    examples = ", ".join(["load_am", "duration_int6789", *type_example])
    hint = f"Choose from {', '.join(MEASURES)}, or add a specifier, as in {examples}."
    raise InvalidParameterError(
        f'There is no input "{name}".', parameter="input", value=name, hint=hint
    )


def read_daily_input(
    connection: Connection, athlete: Athlete, kernel_input: KernelInput
) -> pd.Series:
    """Return `kernel_input` on each day from the first record to the last, imputed in gaps."""
    measure, specifier = kernel_input.sql_key
    query = t"""SELECT day, coalesce(amount, 0) AS amount
                FROM psr.log_span JOIN psr.calendar ON day BETWEEN first_day AND last_day
                LEFT JOIN psr.daily_input({athlete.id}, {measure}, {specifier}) USING (day)
                WHERE athlete_id = {athlete.id} ORDER BY day"""
    return read_frame(connection, query).set_index("day")["amount"]


def read_logged_days(connection: Connection, athlete: Athlete) -> pd.DatetimeIndex:
    """Return the days that the log of `athlete` covers, rest included."""
    query = t"""SELECT day FROM features.logged_period
                JOIN psr.calendar ON day BETWEEN first_day AND covered_until
                WHERE athlete_id = {athlete.id} ORDER BY day"""
    return pd.DatetimeIndex(read_frame(connection, query)["day"])


def read_imputed_sessions(connection: Connection, athlete: Athlete) -> pd.DataFrame:
    """Return the sessions that form counts, indexed by ascending days since 1970."""
    query = t"""SELECT day - date '1970-01-01' AS day_number, duration, intensity, load
                FROM psr.impute_sessions({athlete.id}) ORDER BY 1, 2, 3"""
    return read_frame(connection, query).astype(float).set_index("day_number")


def read_form_days(connection: Connection, athlete: Athlete) -> pd.DatetimeIndex:
    """Return the days on which the log of `athlete` determines form."""
    query = t"""SELECT day FROM psr.find_form_days({athlete.id}), unnest(days) AS period
                JOIN psr.calendar ON day >= lower(period) AND day < upper(period) ORDER BY day"""
    return pd.DatetimeIndex(read_frame(connection, query)["day"])


def read_accepted_kernel(
    connection: Connection, athlete: Athlete
) -> tuple[list[float], KernelInput] | None:
    """Return the accepted tau_fit, tau_del, tau_fat and k of `athlete`, and their input."""
    query = t"""SELECT tau_fit, tau_del, tau_fat, k, measure, specifier
                FROM psr.fitness_parameters WHERE athlete_id = {athlete.id}"""
    if (row := connection.execute(query).fetchone()) is None:
        return None
    inputs = {candidate.sql_key: candidate for candidate in _list_inputs(connection, athlete)}
    return (list(row[:4]), inputs[row[4:]]) if row[4:] in inputs else None


def read_acceptance_time(connection: Connection, athlete: Athlete) -> datetime | None:
    """Return when the kernel of `athlete` was accepted, or None if the published one applies."""
    query = t"SELECT max(accepted_at) FROM psr.fitness_parameters WHERE athlete_id = {athlete.id}"
    return connection.execute(query).fetchall()[0][0]


def save_accepted_kernel(
    connection: Connection,
    athlete: Athlete,
    kernel: Sequence[float],
    kernel_input: KernelInput,
    fitted_to: str,
) -> None:
    (tau_fit, tau_del, tau_fat, k), (measure, specifier) = kernel, kernel_input.sql_key
    with connection.transaction():
        delete_accepted_kernel(connection, athlete)
        connection.execute(t"""
            INSERT INTO psr.fitness_parameters
                (athlete_id, tau_fit, tau_del, tau_fat, k, measure, specifier, fitted_to)
            VALUES ({athlete.id}, {tau_fit}, {tau_del}, {tau_fat}, {k},
                    {measure}, {specifier}, {fitted_to})""")


def delete_accepted_kernel(connection: Connection, athlete: Athlete) -> bool:
    """Delete the accepted kernel of `athlete`, and return whether there was one."""
    # Without the role, row-level security would delete nothing and raise no error.
    connection.execute("SELECT psr.require('coach')")
    statement = t"DELETE FROM psr.fitness_parameters WHERE athlete_id = {athlete.id}"
    return connection.execute(statement).rowcount > 0


def _list_inputs(connection: Connection, athlete: Athlete) -> list[KernelInput]:
    specifiers = SPECIFIERS + build_type_specifiers(list_training_types(connection, athlete))
    return [KernelInput(measure, specifier) for specifier in specifiers for measure in MEASURES]
