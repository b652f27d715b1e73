"""Transfer rows between frames and PostgreSQL with COPY."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from string.templatelib import Template

import numpy as np
import pandas as pd
from psycopg import sql

from psr.loaders.metrics import decode_metrics, encode_metrics
from psr.store.connection import Connection
from psr.store.statements import fetch_value, join_identifiers
from psr.store.writes.bulk_references import check_references_in_bulk
from psr.store.writes.table_specs import LOADABLE_SPECS

CHUNK_ROW_COUNT = 50_000
COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
DTYPES = {"date": "datetime64[s]", "float8": "float64"}
SQL_TYPES = {
    column.name: column.sql_type for spec in LOADABLE_SPECS.values() for column in spec.column_specs
}


def cast_columns(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Return `columns` of `frame`, in dtypes that make a file's and stored rows comparable."""
    frame = frame.reset_index(drop=True)
    return pd.DataFrame({name: _cast_column(frame, name) for name in columns}, copy=False)


def copy_to_frame(connection: Connection, query: Template) -> pd.DataFrame:
    """Return the rows of `query` in the dtypes of `cast_columns`."""
    statement = t"COPY ({query:q}) TO STDOUT (FORMAT csv, HEADER)"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        buffer = io.BytesIO()
        buffer.writelines(copy)
    buffer.seek(0)
    columns = buffer.readline().decode().strip().split(",")
    if buffer.tell() == buffer.getbuffer().nbytes:
        return _create_empty_frame(tuple(columns)).copy()
    frame = pd.read_csv(
        buffer,
        names=columns,
        # Floats are read as text, because Python's conversion is exact and the default is not.
        dtype={name: "int64" if _is_id_column(name) else object for name in columns},
        keep_default_na=False,
        na_values=[""],
    )
    return cast_columns(frame, columns)


def copy_from_frame(connection: Connection, relation: sql.Identifier, frame: pd.DataFrame) -> None:
    """Append the rows of `frame` to `relation`."""
    if frame.empty:
        return
    # Most columns of a log are empty. A constant one is formatted once, as part of the line ending.
    varying: dict[str, np.ndarray] = {}
    constant: dict[str, str] = {}
    for name, column in frame.items():
        codes, distinct = pd.factorize(column.to_numpy())
        texts = np.array([*_format_copy_values(distinct), "\\N"], object)  # Code -1 is missing.
        if varying and (codes == codes[0]).all():
            constant[name] = texts[codes[0]]
        else:
            varying[name] = texts[codes]
    line_ending = "".join(f"\t{text}" for text in constant.values()) + "\n"
    statement = t"COPY {relation:i} ({join_identifiers([*varying, *constant]):q}) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        for start in range(0, len(frame), CHUNK_ROW_COUNT):
            columns = [
                texts[start : start + CHUNK_ROW_COUNT].tolist() for texts in varying.values()
            ]
            copy.write(line_ending.join(map("\t".join, zip(*columns, strict=True))) + line_ending)


def has_row_security(connection: Connection, table: str) -> bool:
    """Return whether row-level security applies to `table` for the connected role."""
    return fetch_value(connection, t"SELECT row_security_active({f'psr.{table}'})")


def insert_frame(connection: Connection, table: str, frame: pd.DataFrame) -> None:
    """Insert `frame` into `table`. Row-level security rejects COPY, so there it is staged."""
    if not has_row_security(connection, table):
        with check_references_in_bulk(connection, table, frame):
            copy_from_frame(connection, sql.Identifier("psr", table), frame)
        return
    with stage_frame(connection, table, frame) as staged:
        columns = join_identifiers(frame.columns)
        connection.execute(t"INSERT INTO psr.{table:i} ({columns:q}) TABLE {staged:q}")


@contextmanager
def stage_frame(connection: Connection, table: str, frame: pd.DataFrame) -> Iterator[Template]:
    """Yield the name of a temporary table with the rows of `frame` and the types of `table`."""
    columns = join_identifiers(frame.columns)
    connection.execute(
        t"CREATE TABLE pg_temp.staged AS SELECT {columns:q} FROM psr.{table:i} WITH NO DATA"
    )
    copy_from_frame(connection, sql.Identifier("pg_temp", "staged"), frame)
    yield t"pg_temp.staged"
    connection.execute("DROP TABLE pg_temp.staged")


def _cast_column(frame: pd.DataFrame, name: str) -> pd.Series:
    dtype = _get_dtype(name)
    if name not in frame:
        return pd.Series(np.nan if len(frame) else None, frame.index, dtype)
    column = frame[name].astype(dtype)
    if SQL_TYPES.get(name) == "bool":
        return column.replace({"t": True, "f": False})
    if SQL_TYPES.get(name) == "jsonb" and column.notna().any():
        texts = [encode_metrics(decode_metrics(cell)) for cell in column]
        return pd.Series(texts, frame.index, object)
    return column


@cache
def _create_empty_frame(columns: tuple[str, ...]) -> pd.DataFrame:
    return cast_columns(pd.DataFrame(), columns)


def _is_id_column(name: str) -> bool:
    return name == "id" or name.endswith("_id")


def _get_dtype(column: str) -> str:
    return "int64" if _is_id_column(column) else DTYPES.get(SQL_TYPES.get(column, ""), "object")


def _format_copy_values(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, "D").tolist()
    return [
        str(value.date() if isinstance(value, pd.Timestamp) else value).translate(COPY_ESCAPES)
        for value in values.tolist()
    ]
