"""The 7,000 features against appendix A of Knobbe et al.: python -m benchmarks.features

It ends with the same reads under row-level security, unless --quick is given.
"""

import argparse
from functools import partial

import numpy as np

import psr
from benchmarks.bi_tools import measure_backend_seconds
from benchmarks.careers import measure_median_seconds, open_temporary_store, store_career
from psr.jobs import users
from psr.store.queries import features

COLUMNS_PER_QUERY = 1400
TERMS = {
    "days_before": "race.day - session.day",
    "am": "part_of_day = 'am'",
    "pm": "part_of_day = 'pm'",
}


def build_appendix_queries(athlete, tuned):
    """One CASE WHEN aggregate per feature, in five queries: one has at most 1,664 columns.

    The appendix repeats each column's conditions. The tuned form evaluates them once per session.
    """
    term = {name: name for name in TERMS} if tuned else TERMS
    columns = []
    for feature in features.UNIFORM_FEATURES:
        aggregate, specifier = feature.aggregate, feature.aggregate.specifier
        when = f"{term['days_before']} <= {feature.window_days}"
        if specifier.part_of_day:
            when += f" AND {term[specifier.part_of_day]}"
        if specifier.levels:
            when += f" AND level BETWEEN {specifier.levels[0]} AND {specifier.levels[-1]}"
        otherwise = "0" if aggregate.function in ("sum", "max") else "NULL"
        value = f"CASE WHEN {when} THEN {aggregate.measure or 1} ELSE {otherwise} END"
        columns.append(f"{aggregate.function}({value})")
    source = f"""psr.result AS race
                 JOIN psr.session ON session.athlete_id = {athlete.id}
                                 AND session.day BETWEEN race.day - 28 AND race.day - 1
                 WHERE race.athlete_id = {athlete.id}"""
    if tuned:
        terms = ", ".join(f"{value} AS {name}" for name, value in TERMS.items())
        needed = f"race.day, duration, intensity, load, level, {terms}"
        source = f"(SELECT {needed} FROM {source} OFFSET 0) AS race"
    return [
        f"SELECT {', '.join(columns[i : i + COLUMNS_PER_QUERY])} FROM {source} "
        "GROUP BY race.day ORDER BY race.day"
        for i in range(0, len(columns), COLUMNS_PER_QUERY)
    ]


def compare_plain_select(connection, athlete, days, expected):
    """Time SELECT * in backend CPU time. A table of its rows gives the cost of sending alone."""
    dates = ",".join(days.strftime("%F"))
    view = f"""SELECT * FROM features.uniform
               WHERE athlete_id = {athlete.id} AND day = ANY ('{{{dates}}}')"""
    connection.execute(f"CREATE TEMPORARY TABLE stored AS {view}")
    rows = connection.execute(f"{view} ORDER BY day, window_days").fetchall()
    actual = np.array([row[4:] for row in rows], float).reshape(expected.shape)
    np.testing.assert_array_equal(actual, expected)

    def measure_mean_seconds(queries, repeats, **options):
        runs = (
            measure_backend_seconds(connection, query, **options) for query in queries * repeats
        )
        return sum(seconds for seconds, _ in runs) / repeats

    appendix = build_appendix_queries(athlete, tuned=False)
    measure_mean_seconds(appendix, 1, binary=True, prepare=True)
    for binary in True, False:
        appendix_s = measure_mean_seconds(appendix, 2, binary=binary, prepare=True)
        view_s, table_s = (
            measure_mean_seconds([query], 10, binary=binary) for query in (view, "TABLE stored")
        )
        print(
            f"  SELECT *, {binary=}: {view_s:.3f} s, {appendix_s / view_s:.1f} times as fast as "
            f"appendix A. From a table: {table_s:.3f} s, {appendix_s / table_s:.1f} times"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    with open_temporary_store() as repository:
        connection = repository.connection
        athlete, days = store_career(repository, 0, years=15, races=146)
        connection.execute(
            """INSERT INTO psr.result (athlete_id, day, event, time_s)
               SELECT %s, unnest(%s::date[]), '1500m', 115""",
            [athlete.id, list(days.date)],
        )
        connection.execute("VACUUM ANALYZE")

        def run_reference(queries):
            # JIT off, prepared, in binary, and never turned into Python values.
            return [connection.execute(query, binary=True, prepare=True) for query in queries]

        def compute_features():
            return features.read_uniform_features(connection, athlete, days).values

        psr_s = measure_median_seconds(compute_features, 21)
        print(f"146 races x 7,000 features: PSR {psr_s:.3f} s")
        compare_plain_select(connection, athlete, days, compute_features())
        for name, tuned in ("appendix A", False), ("appendix A, tuned by hand", True):
            queries = build_appendix_queries(athlete, tuned)
            reference = np.hstack(
                [np.array(cursor.fetchall(), float) for cursor in run_reference(queries)]
            )
            np.testing.assert_allclose(compute_features(), reference, rtol=1e-12)
            reference_s = measure_median_seconds(partial(run_reference, queries), 3)
            print(
                f"  {name}: {reference_s:.3f} s, {reference_s / psr_s:.1f} times as long, with "
                f"the same values"
            )

        if arguments.quick:
            return
        for seed in range(1, 201):
            store_career(repository, seed, years=15, races=1)
        connection.execute("VACUUM ANALYZE")
        print(
            f"  with 200 other athletes: PSR {measure_median_seconds(compute_features, 21):.3f} s"
        )

        year = """SELECT * FROM features.fitness_fatigue
                  WHERE athlete_id <= 40 AND day BETWEEN '2024-01-01' AND '2024-12-31'"""
        seconds = measure_median_seconds(lambda: connection.execute(year).fetchall(), 5)
        print(
            f"A year of features.fitness_fatigue, 40 athletes with 15 years each: {seconds:.3f} s"
        )

        squad = [f"Simulated {seed}" for seed in range(40)]
        for role, athletes in ("coach", squad), ("analyst", ()):
            password = users.add(connection, role, role, athletes=athletes)
            with psr.connect(users.sign_in(repository._db, role, password)) as user:
                reference = partial(features.read_uniform_features, user.connection, athlete, days)
                np.testing.assert_array_equal(reference().values, compute_features())
                # Alternate the two, so that background load affects both equally.
                times = [
                    [measure_median_seconds(f, 1) for f in (reference, compute_features)]
                    for _ in range(41)
                ]
                user_s, owner_s = np.median(times, axis=0)
                form = measure_median_seconds(lambda: user.connection.execute(year).fetchall(), 5)
            print(f"As {role}: {user_s:.3f} s, the owner {owner_s:.3f} s. The year: {form:.3f} s")


if __name__ == "__main__":
    main()
