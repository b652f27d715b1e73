"""Store simulated runs as sessions with averages."""


def store_runs(repository, athlete, runs, intensity_source="heart_rate"):
    repository.add_athletes(athlete)
    columns = ["duration_min", "distance_m", "avg_heart_rate_bpm", "intensity"]
    # A trigger would set the intensity source of a session without a recording to 'typed'.
    repository.sql("ALTER TABLE psr.exercise DISABLE TRIGGER note_correction")
    repository.sql(
        """INSERT INTO psr.exercise (athlete_id, sport, type, intensity_source, day, duration_min,
                                     distance_m, avg_heart_rate_bpm, intensity)
           SELECT athlete.id, 'running', 'running', %s, run.*
           FROM psr.athlete, unnest(%s::date[], %s::float8[], %s::float8[], %s::float8[],
                                    %s::float8[]) AS run
           WHERE name = %s""",
        [
            intensity_source,
            list(runs["day"].dt.date),
            *runs[columns].T.to_numpy().tolist(),
            athlete,
        ],
    )
    repository.sql("ALTER TABLE psr.exercise ENABLE ALWAYS TRIGGER note_correction")
