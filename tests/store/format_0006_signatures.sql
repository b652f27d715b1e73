-- The signatures of the views and functions of PSR 0.1.0, without their bodies.

CREATE VIEW psr.session AS SELECT NULL::integer AS athlete_id, NULL::date AS day, NULL::text AS
    part_of_day, NULL::text AS type, NULL::float8 AS duration, NULL::float8 AS intensity,
    NULL::float8 AS load, NULL::integer AS level;
CREATE VIEW psr.log_span AS SELECT NULL::integer AS athlete_id, NULL::text AS athlete, NULL::date AS
    first_day, NULL::date AS last_day;
CREATE VIEW features.logged_period AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS first_day, NULL::date AS last_day;
CREATE VIEW features.daily AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id, NULL::date
    AS day, NULL::bigint AS sessions, NULL::float8 AS duration_min, NULL::float8 AS load,
    NULL::float8 AS max_intensity;
CREATE VIEW features.result AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::bigint AS result_id, NULL::date AS day, NULL::time without time zone AS start, NULL::text
    AS event, NULL::text AS venue, NULL::float8 AS wind_m_s, NULL::boolean AS indoor, NULL::text AS
    status, NULL::float8 AS time_s, NULL::float8 AS record_s, NULL::float8 AS best_s, NULL::text AS
    basis, NULL::float8 AS relative_time;
CREATE VIEW psr.training_type AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::text AS type, NULL::bigint AS sessions;
CREATE VIEW psr.specifier AS SELECT NULL::text AS name, NULL::text AS part_of_day, NULL::integer AS
    lowest, NULL::integer AS highest;
CREATE VIEW features.uniform AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::integer AS window_days, NULL::float8 AS count, NULL::float8 AS
    sum_duration, NULL::float8 AS avg_duration, NULL::float8 AS max_duration, NULL::float8 AS
    sum_intensity, NULL::float8 AS avg_intensity, NULL::float8 AS max_intensity, NULL::float8 AS
    sum_load, NULL::float8 AS avg_load, NULL::float8 AS max_load, NULL::float8 AS count_am,
    NULL::float8 AS sum_duration_am, NULL::float8 AS avg_duration_am, NULL::float8 AS
    max_duration_am, NULL::float8 AS sum_intensity_am, NULL::float8 AS avg_intensity_am,
    NULL::float8 AS max_intensity_am, NULL::float8 AS sum_load_am, NULL::float8 AS avg_load_am,
    NULL::float8 AS max_load_am, NULL::float8 AS count_pm, NULL::float8 AS sum_duration_pm,
    NULL::float8 AS avg_duration_pm, NULL::float8 AS max_duration_pm, NULL::float8 AS
    sum_intensity_pm, NULL::float8 AS avg_intensity_pm, NULL::float8 AS max_intensity_pm,
    NULL::float8 AS sum_load_pm, NULL::float8 AS avg_load_pm, NULL::float8 AS max_load_pm,
    NULL::float8 AS count_int1, NULL::float8 AS sum_duration_int1, NULL::float8 AS
    avg_duration_int1, NULL::float8 AS max_duration_int1, NULL::float8 AS count_int12, NULL::float8
    AS sum_duration_int12, NULL::float8 AS avg_duration_int12, NULL::float8 AS max_duration_int12,
    NULL::float8 AS count_int123, NULL::float8 AS sum_duration_int123, NULL::float8 AS
    avg_duration_int123, NULL::float8 AS max_duration_int123, NULL::float8 AS count_int1234,
    NULL::float8 AS sum_duration_int1234, NULL::float8 AS avg_duration_int1234, NULL::float8 AS
    max_duration_int1234, NULL::float8 AS count_int12345, NULL::float8 AS sum_duration_int12345,
    NULL::float8 AS avg_duration_int12345, NULL::float8 AS max_duration_int12345, NULL::float8 AS
    count_int123456, NULL::float8 AS sum_duration_int123456, NULL::float8 AS avg_duration_int123456,
    NULL::float8 AS max_duration_int123456, NULL::float8 AS count_int1234567, NULL::float8 AS
    sum_duration_int1234567, NULL::float8 AS avg_duration_int1234567, NULL::float8 AS
    max_duration_int1234567, NULL::float8 AS count_int12345678, NULL::float8 AS
    sum_duration_int12345678, NULL::float8 AS avg_duration_int12345678, NULL::float8 AS
    max_duration_int12345678, NULL::float8 AS count_int123456789, NULL::float8 AS
    sum_duration_int123456789, NULL::float8 AS avg_duration_int123456789, NULL::float8 AS
    max_duration_int123456789, NULL::float8 AS count_int12345678910, NULL::float8 AS
    sum_duration_int12345678910, NULL::float8 AS avg_duration_int12345678910, NULL::float8 AS
    max_duration_int12345678910, NULL::float8 AS count_int2, NULL::float8 AS sum_duration_int2,
    NULL::float8 AS avg_duration_int2, NULL::float8 AS max_duration_int2, NULL::float8 AS
    count_int23, NULL::float8 AS sum_duration_int23, NULL::float8 AS avg_duration_int23,
    NULL::float8 AS max_duration_int23, NULL::float8 AS count_int234, NULL::float8 AS
    sum_duration_int234, NULL::float8 AS avg_duration_int234, NULL::float8 AS max_duration_int234,
    NULL::float8 AS count_int2345, NULL::float8 AS sum_duration_int2345, NULL::float8 AS
    avg_duration_int2345, NULL::float8 AS max_duration_int2345, NULL::float8 AS count_int23456,
    NULL::float8 AS sum_duration_int23456, NULL::float8 AS avg_duration_int23456, NULL::float8 AS
    max_duration_int23456, NULL::float8 AS count_int234567, NULL::float8 AS sum_duration_int234567,
    NULL::float8 AS avg_duration_int234567, NULL::float8 AS max_duration_int234567, NULL::float8 AS
    count_int2345678, NULL::float8 AS sum_duration_int2345678, NULL::float8 AS
    avg_duration_int2345678, NULL::float8 AS max_duration_int2345678, NULL::float8 AS
    count_int23456789, NULL::float8 AS sum_duration_int23456789, NULL::float8 AS
    avg_duration_int23456789, NULL::float8 AS max_duration_int23456789, NULL::float8 AS
    count_int2345678910, NULL::float8 AS sum_duration_int2345678910, NULL::float8 AS
    avg_duration_int2345678910, NULL::float8 AS max_duration_int2345678910, NULL::float8 AS
    count_int3, NULL::float8 AS sum_duration_int3, NULL::float8 AS avg_duration_int3, NULL::float8
    AS max_duration_int3, NULL::float8 AS count_int34, NULL::float8 AS sum_duration_int34,
    NULL::float8 AS avg_duration_int34, NULL::float8 AS max_duration_int34, NULL::float8 AS
    count_int345, NULL::float8 AS sum_duration_int345, NULL::float8 AS avg_duration_int345,
    NULL::float8 AS max_duration_int345, NULL::float8 AS count_int3456, NULL::float8 AS
    sum_duration_int3456, NULL::float8 AS avg_duration_int3456, NULL::float8 AS
    max_duration_int3456, NULL::float8 AS count_int34567, NULL::float8 AS sum_duration_int34567,
    NULL::float8 AS avg_duration_int34567, NULL::float8 AS max_duration_int34567, NULL::float8 AS
    count_int345678, NULL::float8 AS sum_duration_int345678, NULL::float8 AS avg_duration_int345678,
    NULL::float8 AS max_duration_int345678, NULL::float8 AS count_int3456789, NULL::float8 AS
    sum_duration_int3456789, NULL::float8 AS avg_duration_int3456789, NULL::float8 AS
    max_duration_int3456789, NULL::float8 AS count_int345678910, NULL::float8 AS
    sum_duration_int345678910, NULL::float8 AS avg_duration_int345678910, NULL::float8 AS
    max_duration_int345678910, NULL::float8 AS count_int4, NULL::float8 AS sum_duration_int4,
    NULL::float8 AS avg_duration_int4, NULL::float8 AS max_duration_int4, NULL::float8 AS
    count_int45, NULL::float8 AS sum_duration_int45, NULL::float8 AS avg_duration_int45,
    NULL::float8 AS max_duration_int45, NULL::float8 AS count_int456, NULL::float8 AS
    sum_duration_int456, NULL::float8 AS avg_duration_int456, NULL::float8 AS max_duration_int456,
    NULL::float8 AS count_int4567, NULL::float8 AS sum_duration_int4567, NULL::float8 AS
    avg_duration_int4567, NULL::float8 AS max_duration_int4567, NULL::float8 AS count_int45678,
    NULL::float8 AS sum_duration_int45678, NULL::float8 AS avg_duration_int45678, NULL::float8 AS
    max_duration_int45678, NULL::float8 AS count_int456789, NULL::float8 AS sum_duration_int456789,
    NULL::float8 AS avg_duration_int456789, NULL::float8 AS max_duration_int456789, NULL::float8 AS
    count_int45678910, NULL::float8 AS sum_duration_int45678910, NULL::float8 AS
    avg_duration_int45678910, NULL::float8 AS max_duration_int45678910, NULL::float8 AS count_int5,
    NULL::float8 AS sum_duration_int5, NULL::float8 AS avg_duration_int5, NULL::float8 AS
    max_duration_int5, NULL::float8 AS count_int56, NULL::float8 AS sum_duration_int56, NULL::float8
    AS avg_duration_int56, NULL::float8 AS max_duration_int56, NULL::float8 AS count_int567,
    NULL::float8 AS sum_duration_int567, NULL::float8 AS avg_duration_int567, NULL::float8 AS
    max_duration_int567, NULL::float8 AS count_int5678, NULL::float8 AS sum_duration_int5678,
    NULL::float8 AS avg_duration_int5678, NULL::float8 AS max_duration_int5678, NULL::float8 AS
    count_int56789, NULL::float8 AS sum_duration_int56789, NULL::float8 AS avg_duration_int56789,
    NULL::float8 AS max_duration_int56789, NULL::float8 AS count_int5678910, NULL::float8 AS
    sum_duration_int5678910, NULL::float8 AS avg_duration_int5678910, NULL::float8 AS
    max_duration_int5678910, NULL::float8 AS count_int6, NULL::float8 AS sum_duration_int6,
    NULL::float8 AS avg_duration_int6, NULL::float8 AS max_duration_int6, NULL::float8 AS
    count_int67, NULL::float8 AS sum_duration_int67, NULL::float8 AS avg_duration_int67,
    NULL::float8 AS max_duration_int67, NULL::float8 AS count_int678, NULL::float8 AS
    sum_duration_int678, NULL::float8 AS avg_duration_int678, NULL::float8 AS max_duration_int678,
    NULL::float8 AS count_int6789, NULL::float8 AS sum_duration_int6789, NULL::float8 AS
    avg_duration_int6789, NULL::float8 AS max_duration_int6789, NULL::float8 AS count_int678910,
    NULL::float8 AS sum_duration_int678910, NULL::float8 AS avg_duration_int678910, NULL::float8 AS
    max_duration_int678910, NULL::float8 AS count_int7, NULL::float8 AS sum_duration_int7,
    NULL::float8 AS avg_duration_int7, NULL::float8 AS max_duration_int7, NULL::float8 AS
    count_int78, NULL::float8 AS sum_duration_int78, NULL::float8 AS avg_duration_int78,
    NULL::float8 AS max_duration_int78, NULL::float8 AS count_int789, NULL::float8 AS
    sum_duration_int789, NULL::float8 AS avg_duration_int789, NULL::float8 AS max_duration_int789,
    NULL::float8 AS count_int78910, NULL::float8 AS sum_duration_int78910, NULL::float8 AS
    avg_duration_int78910, NULL::float8 AS max_duration_int78910, NULL::float8 AS count_int8,
    NULL::float8 AS sum_duration_int8, NULL::float8 AS avg_duration_int8, NULL::float8 AS
    max_duration_int8, NULL::float8 AS count_int89, NULL::float8 AS sum_duration_int89, NULL::float8
    AS avg_duration_int89, NULL::float8 AS max_duration_int89, NULL::float8 AS count_int8910,
    NULL::float8 AS sum_duration_int8910, NULL::float8 AS avg_duration_int8910, NULL::float8 AS
    max_duration_int8910, NULL::float8 AS count_int9, NULL::float8 AS sum_duration_int9,
    NULL::float8 AS avg_duration_int9, NULL::float8 AS max_duration_int9, NULL::float8 AS
    count_int910, NULL::float8 AS sum_duration_int910, NULL::float8 AS avg_duration_int910,
    NULL::float8 AS max_duration_int910, NULL::float8 AS count_int10, NULL::float8 AS
    sum_duration_int10, NULL::float8 AS avg_duration_int10, NULL::float8 AS max_duration_int10;
CREATE VIEW features.by_type AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::integer AS window_days, NULL::text AS type, NULL::float8 AS count,
    NULL::float8 AS sum_duration, NULL::float8 AS avg_duration, NULL::float8 AS max_duration,
    NULL::float8 AS sum_intensity, NULL::float8 AS avg_intensity, NULL::float8 AS max_intensity,
    NULL::float8 AS sum_load, NULL::float8 AS avg_load, NULL::float8 AS max_load;
CREATE VIEW features.long AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id, NULL::date
    AS day, NULL::text AS feature, NULL::float8 AS value;
CREATE VIEW psr.athlete_specifier AS SELECT NULL::integer AS athlete_id, NULL::text AS name,
    NULL::text AS part_of_day, NULL::integer AS lowest, NULL::integer AS highest, NULL::text AS
    type;
CREATE VIEW features.fitness_fatigue AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::float8 AS fitness, NULL::float8 AS fatigue, NULL::float8 AS form;
CREATE VIEW features.plan_against_actual AS SELECT NULL::text AS athlete, NULL::integer AS
    athlete_id, NULL::date AS day, NULL::bigint AS planned_sessions, NULL::float8 AS planned_min,
    NULL::float8 AS planned_load, NULL::bigint AS done_sessions, NULL::float8 AS done_min,
    NULL::float8 AS done_load;
CREATE VIEW features.weekly AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id, NULL::date
    AS week, NULL::bigint AS days, NULL::bigint AS sessions, NULL::float8 AS duration_min,
    NULL::float8 AS load, NULL::float8 AS monotony, NULL::float8 AS strain;
CREATE VIEW features.load_ratio AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::float8 AS acute_load, NULL::float8 AS chronic_load, NULL::float8 AS
    acute_chronic_ratio;
CREATE VIEW psr.morning_reading AS SELECT NULL::integer AS athlete_id, NULL::text AS measure,
    NULL::date AS day, NULL::float8 AS value;
CREATE VIEW features.reading AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::text AS measure, NULL::float8 AS value, NULL::float8 AS usual_mean,
    NULL::float8 AS usual_sd, NULL::float8 AS z_score;
CREATE VIEW features.logging AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS last_logged_day, NULL::date AS last_reading_day, NULL::integer AS silent_days,
    NULL::boolean AS stopped, NULL::text AS marked;
CREATE VIEW psr.gps_sample AS SELECT NULL::bigint AS exercise_id, NULL::integer AS athlete_id,
    NULL::timestamp with time zone AS "time", NULL::float8 AS elapsed_s, NULL::float8 AS latitude,
    NULL::float8 AS longitude, NULL::real AS altitude_m, NULL::real AS distance_m, NULL::real AS
    speed_m_s, NULL::smallint AS heart_rate_bpm, NULL::smallint AS cadence_rpm, NULL::smallint AS
    power_w;
CREATE VIEW psr.pool_length AS SELECT NULL::bigint AS exercise_id, NULL::integer AS athlete_id,
    NULL::integer AS number, NULL::real AS start_s, NULL::real AS duration_s, NULL::real AS
    distance_m, NULL::integer AS strokes, NULL::text AS stroke;
CREATE VIEW features.best_effort AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::bigint AS exercise_id, NULL::text AS sport, NULL::text AS type,
    NULL::integer AS duration_s, NULL::float8 AS speed_m_s, NULL::float8 AS pace_s_km, NULL::float8
    AS power_w;
CREATE VIEW features.aerobic_efficiency AS SELECT NULL::text AS athlete, NULL::integer AS
    athlete_id, NULL::date AS day, NULL::bigint AS exercise_id, NULL::text AS sport, NULL::text AS
    type, NULL::float8 AS efficiency, NULL::text AS unit;
CREATE VIEW features.time_in_zone AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::bigint AS exercise_id, NULL::text AS sport, NULL::text AS type,
    NULL::text AS measure, NULL::integer AS zone, NULL::float8 AS from_value, NULL::float8 AS
    to_value, NULL::integer AS seconds;
CREATE VIEW features.session_curve AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::bigint AS exercise_id, NULL::date AS day, NULL::text AS sport, NULL::text AS measure,
    NULL::float8 AS step, NULL::real[] AS seconds_above, NULL::float8 AS span_s, NULL::float8 AS
    gap_s, NULL::boolean AS dropped;
CREATE VIEW features.session_profile AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::bigint AS exercise_id, NULL::date AS day, NULL::text AS sport, NULL::text AS measure,
    NULL::boolean AS dropped, NULL::float8 AS level, NULL::float8 AS next_level, NULL::float8 AS
    seconds_above, NULL::float8 AS seconds_in_band;
CREATE VIEW features.field_test AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::bigint AS test_result_id, NULL::date AS day, NULL::text AS test, NULL::float8 AS
    distance_m, NULL::float8 AS time_s;
CREATE VIEW features.training_period AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS first_day, NULL::date AS last_day, NULL::date AS last_test_day;
CREATE VIEW features.period_profile AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS first_day, NULL::date AS last_day, NULL::text AS sport, NULL::text AS measure,
    NULL::bigint AS sessions, NULL::float8 AS level, NULL::float8 AS next_level, NULL::float8 AS
    seconds_above, NULL::float8 AS seconds_in_band;
CREATE VIEW features.training_interval AS SELECT NULL::text AS athlete, NULL::integer AS athlete_id,
    NULL::date AS day, NULL::text AS sport, NULL::bigint AS exercise_id, NULL::integer AS stretch,
    NULL::float8 AS start_s, NULL::float8 AS speed_min_m_s, NULL::float8 AS speed_mean_m_s,
    NULL::float8 AS speed_max_m_s, NULL::float8 AS speed_sd_m_s, NULL::float8 AS heart_rate_min_bpm,
    NULL::float8 AS heart_rate_mean_bpm, NULL::float8 AS heart_rate_max_bpm, NULL::float8 AS
    heart_rate_sd_bpm, NULL::float8 AS altitude_sd_m, NULL::float8 AS power_mean_w, NULL::float8 AS
    power_max_w, NULL::float8 AS power_sd_w, NULL::float8 AS cadence_mean_rpm, NULL::float8 AS
    cadence_sd_rpm;
CREATE VIEW psr.triathlon_race AS SELECT NULL::text AS race;
CREATE VIEW features.triathlon_split AS SELECT NULL::text AS race, NULL::date AS day, NULL::text AS
    division, NULL::text AS gender, NULL::text AS athlete, NULL::text AS doubt, NULL::float8 AS
    swim_s, NULL::float8 AS t1_s, NULL::float8 AS bike_s, NULL::float8 AS t2_s, NULL::float8 AS
    run_s, NULL::float8 AS transitions_s, NULL::float8 AS finish_s, NULL::bigint AS overall_rank,
    NULL::bigint AS division_rank, NULL::bigint AS swim_rank, NULL::bigint AS bike_rank,
    NULL::bigint AS run_rank;
CREATE VIEW features.triathlon_correlation AS SELECT NULL::text AS race, NULL::text AS division,
    NULL::boolean AS whole_race, NULL::bigint AS finishers, NULL::float8 AS swim_bike, NULL::float8
    AS bike_run, NULL::float8 AS swim_run;
CREATE FUNCTION features.fitness_fatigue_aggregates(athlete text, day date, tau_fit float8 DEFAULT
    50, tau_del float8 DEFAULT 5, tau_fat float8 DEFAULT 15, k float8 DEFAULT 2) RETURNS
    TABLE(specifier text, count float8, sum_duration float8, avg_duration float8, max_duration
    float8, sum_intensity float8, avg_intensity float8, max_intensity float8, sum_load float8,
    avg_load float8, max_load float8) LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION features.training_intervals(length_s float8) RETURNS TABLE(athlete text, athlete_id
    integer, day date, sport text, exercise_id bigint, stretch integer, start_s float8,
    speed_min_m_s float8, speed_mean_m_s float8, speed_max_m_s float8, speed_sd_m_s float8,
    heart_rate_min_bpm float8, heart_rate_mean_bpm float8, heart_rate_max_bpm float8,
    heart_rate_sd_bpm float8, altitude_sd_m float8, power_mean_w float8, power_max_w float8,
    power_sd_w float8, cadence_mean_rpm float8, cadence_sd_rpm float8) LANGUAGE plpgsql AS 'BEGIN
    END';
CREATE FUNCTION psr.daily_input(athlete_id integer, measure text, specifier text) RETURNS TABLE(day
    date, amount float8) LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.decay(days integer, tau float8) RETURNS float8 LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.decayed_input(athlete_id integer, measure text, specifier text, tau_fit float8,
    tau_del float8, tau_fat float8, OUT days date[], OUT fit float8[], OUT del float8[], OUT fat
    float8[]) RETURNS record LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.dismiss_recording() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.event_key(event text) RETURNS text LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.flat_speeds(speeds real[], distances real[], altitudes real[], reach integer)
    RETURNS real[] LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.keep_profiles() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.note_correction() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.periods_between(days date[]) RETURNS TABLE(first_day date, last_day date,
    last_test_day date) LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.restepped(above real[], stride float8) RETURNS real[] LANGUAGE plpgsql AS 'BEGIN
    END';
CREATE FUNCTION psr.selects(specifier psr.athlete_specifier, part_of_day text, level integer, type
    text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.slope_cost(i float8) RETURNS float8 LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION psr.store_profiles(s psr.recording_samples) RETURNS void LANGUAGE plpgsql AS 'BEGIN
    END';
CREATE FUNCTION psr.time_above(elapsed_ms integer[], readings real[], step float8) RETURNS
    TABLE(seconds_above real[], span_s float8, gap_s float8) LANGUAGE plpgsql AS 'BEGIN END';
