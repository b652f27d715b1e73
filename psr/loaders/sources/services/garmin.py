"""Garmin Connect's Activities.csv and Sleep.csv.

The activity list has local times, and the account's language and units, which it does not name. Its
first seven columns are the same in every language. A night has the date of waking.
"""

import numpy as np
import pandas as pd

from psr.loaders.devices.sports import normalize_sport
from psr.loaders.metrics import UNIT_CONVERSIONS
from psr.loaders.parsing.normalization import normalize_key
from psr.loaders.sources.declaration import (
    TIMESTAMP_PATTERN,
    ColumnOrder,
    SourceColumn,
    SourceProfile,
    SourceTable,
)
from psr.loaders.sources.values import rescale_clock_durations
from psr.messages import Message, Parameter

# By unit system: the units of distances, of swims and of elevations. Track runs are in metres.
UNIT_SYSTEMS = {"km": ("km", "m", "m"), "mi": ("mi", "yd", "ft")}
TYPICAL_KCAL_PER_S = 5 / 60
LEADING_FIELDS = "sport start favourite title distance calories active_s"
LEADING_PATTERNS = {
    "start": TIMESTAMP_PATTERN,
    "favourite": r"true|false|[01]|wahr|falsch|vrai|faux|(on)?waar|falso|verdadero|verdadeiro|vero"
    r"|sand|falsk|sant|falskt|usann|sann|prawda|fałsz|tosi|epätosi|igaz|hamis|истина|ложь",
    "active_s": r"\d+(:\d|\.\d\d\.)[:.,\d]*( [ap]m)?|0[.,]\d+",
}
EVIDENCE_FIELDS = ["moving_s", "run_cadence", "bike_cadence", "stride", "min_temperature"]


def derive_values(table: SourceTable, values: pd.DataFrame) -> pd.DataFrame:
    """Check the durations against the moving time and the calories, and resolve the units."""
    reference_s = np.fmax(values["moving_s"], values["calories"] / TYPICAL_KCAL_PER_S)
    values["active_s"] = active_s = rescale_clock_durations(table, values["active_s"], reference_s)
    elapsed_s = values["elapsed_s"]
    elapsed_s = elapsed_s.mask(elapsed_s < active_s / 10, elapsed_s * 60)
    is_swim = values["sport"].map(normalize_sport, na_action="ignore") == "swimming"
    distance = values["distance"]
    is_short_unit = (distance / active_s > 0.05) | (is_swim & (distance >= 25))
    system = table.options.distance_unit or _infer_unit_system(table, values[~is_short_unit])
    if system is None and distance.notna().any():
        table.notes.append(
            Message(
                t"Distances are left out, since the file does not say whether they are "
                t"kilometres or miles. Use {Parameter('distance_unit', 'km')} or "
                t"{Parameter('distance_unit', 'mi')}."
            )
        )
    unit_m, swim_unit_m, elevation_unit_m = (
        [UNIT_CONVERSIONS[unit][1] for unit in UNIT_SYSTEMS[system]] if system else [np.nan] * 3
    )
    table.units |= {"distance": "m", "elevation_gain": "m"}
    return values.drop(columns=EVIDENCE_FIELDS).assign(
        elapsed_s=elapsed_s,
        distance=distance
        * np.select([is_short_unit & is_swim, is_short_unit], [swim_unit_m, 1], unit_m),
        elevation_gain=values["elevation_gain"] * elevation_unit_m,
    )


def _infer_unit_system(table: SourceTable, values: pd.DataFrame) -> str | None:
    """Return "km" or "mi", from the strides, else the temperatures, else the language."""
    stride = values["stride"]
    stride_m = stride * (UNIT_CONVERSIONS["ft"][1] if stride.median() > 2.2 else 1)
    # In a list of several sports, the column of run cadence can have the header of bike cadence.
    cadence = values["run_cadence"].fillna(values["bike_cadence"])
    metres_per_unit = (stride_m * cadence * values["active_s"] / 60 / values["distance"]).median()
    for system in UNIT_SYSTEMS:
        if 0.85 < metres_per_unit / UNIT_CONVERSIONS[system][1] < 1.2:
            return system
    # Devices record whole degrees Celsius.
    temperatures = values["min_temperature"].dropna()
    is_celsius = (temperatures % 1 == 0).all()
    is_fahrenheit = ((temperatures - 32) / 1.8).round(2).mod(1).eq(0).all()
    if is_celsius != is_fahrenheit:
        return "km" if is_celsius else "mi"
    if normalize_key(table.columns["sport"].header) != "activitytype":
        table.notes.append("Distances are read as kilometres, since the list is not in English.")
        return "km"
    return None


def declare_number(field: str, headers: str, unit: str | None = None) -> SourceColumn:
    return SourceColumn(field, headers, "grouped", unit, zero_is_missing=True)


PROFILES = (
    SourceProfile(
        "Garmin",
        "activities",
        "activity",
        ("sport start calories active_s title", "sport start calories active_s favourite"),
        (
            SourceColumn(
                "sport",
                "Activity Type|Aktivitätstyp|Activiteittype|Type d'activité|Tipo de actividad",
                "text",
            ),
            SourceColumn("start", "Date|Datum|Fecha|Data|Dato", "timestamp"),
            SourceColumn(
                "favourite", "Favorite|Favourite|Favorit|Favoriet|Favori|Favorito|Preferito", "raw"
            ),
            SourceColumn("title", "Title|Titel|Titre|Título|Titolo", "text"),
            declare_number("distance", "Distance|Distanz|Afstand|Distancia|Distanza"),
            declare_number("calories", "Calories|Kalorien|Calorieën|Calorías|Calorie", "kcal"),
            SourceColumn(
                "active_s",
                "Time|Total Time|Zeit|Gesamtzeit|Tijd|Durée|Temps|Tiempo|Tempo",
                "duration",
                "day",
            ),
            SourceColumn(
                "moving_s",
                "Moving Time|Zeit in Bewegung|Tijd bewogen|Temps de déplacement|Färdtid"
                "|Tiempo en movimiento|Tempo em movimento|Tempo in movimento",
                "duration",
                "day",
            ),
            SourceColumn(
                "elapsed_s",
                "Elapsed Time|Verstrichene Zeit|Verstreken tijd|Temps écoulé|Tiempo transcurrido"
                "|Total tid|Tempo trascorso|Duração",
                "duration",
                "day",
            ),
            declare_number(
                "avg_heart_rate",
                "Avg HR|Ø HF|Ø Herzfrequenz|Gem. HS|Fréquence cardiaque moyenne|FC moyenne"
                "|FC media|Frecuencia cardiaca media|Medelpuls|Gennemsnitlig puls",
            ),
            declare_number("max_heart_rate", "Max HR", "bpm"),
            declare_number(
                "avg_power",
                "Avg Power|Ø Leistung|Gem. vermogen|Puissance moyenne|Potencia media|Potenza media"
                "|Medelkraft|Med. kraft|Gennemsnitlig effekt|Średnia moc",
            ),
            declare_number(
                "elevation_gain",
                "Total Ascent|Elev Gain|Anstieg gesamt|Positiver Höhenunterschied|Totale stijging"
                "|Ascension totale|Ascenso total|Ascesa totale|Subida total|Total stigning"
                "|Højdeforøgelse|Teljes emelkedés",
            ),
            declare_number("tss", "Training Stress Score", "TSS"),
            SourceColumn("rating", "RPE|sRPE|Intensity"),  # Users add this column.
            declare_number(
                "run_cadence",
                "Avg Run Cadence|Ø Schrittfrequenz (Laufen)|Gem. loopcadans|Medellöpkadens"
                "|Cadence de course moyenne|Cadencia de carrera media|Cadência de corrida média"
                "|Gennemsnit kadence løb|Cadenza di corsa media",
            ),
            declare_number(
                "bike_cadence", "Avg Bike Cadence|Avg Cadence|Ø Trittfrequenz|Medelcykelkadens"
            ),
            declare_number(
                "stride",
                "Avg Stride Length|Ø Schrittlänge|Gem. staplengte|Longueur moyenne des foulées"
                "|Longitud media de zancada|Comprimento médio da passada|Medelsteglängd"
                "|Gennemsnitlig skridtlængde|Lunghezza media passo",
            ),
            declare_number("min_temperature", "Min Temp"),
        ),
        (
            ColumnOrder(
                f"{LEADING_FIELDS} avg_heart_rate max_heart_rate",
                LEADING_PATTERNS
                | dict.fromkeys(("avg_heart_rate", "max_heart_rate"), r"0|\d{2,3}([.,]0+)?"),
            ),
            ColumnOrder(LEADING_FIELDS, LEADING_PATTERNS),
        ),
        derive=derive_values,
    ),
    # The Garmin connector writes this table. Garmin revises the resting heart rate during the day.
    SourceProfile(
        "Garmin Connect",
        "daily values",
        "readings",
        ("day sleep_secs hrv",),
        (
            SourceColumn("day", "calendarDate", "timestamp"),
            SourceColumn("sleep_secs", "sleepTimeSeconds"),
            SourceColumn("hrv", "lastNightAvg"),
            SourceColumn("resting_hr", "restingValue"),
            SourceColumn("sleep_score"),
        ),
        other_columns="weight|steps",
        known_at_row_time="sleep.*|hrv|weight",
    ),
    SourceProfile(
        "Garmin",
        "sleep",
        "readings",
        ("day sleep_score sleep_secs bedtime body_battery_gain",),
        (
            SourceColumn("day", "Date|Sleep Score 4 Weeks|Sleep Score 7 Days", "timestamp"),
            SourceColumn("sleep_secs", "Duration", "duration", zero_is_missing=True),
            SourceColumn("bedtime", value_type="raw"),
            declare_number("sleep_score", "Score"),
            declare_number("resting_hr", "Resting Heart Rate"),
            declare_number("body_battery_gain", "Body Battery"),
            declare_number("spo2", "Pulse Ox"),
            declare_number("respiratory_rate", "Respiration"),
        ),
        known_at_row_time="(?!resting_hr).*",
    ),
)
