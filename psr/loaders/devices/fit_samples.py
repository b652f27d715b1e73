"""Read the samples of a FIT file, including the channels outside its record messages."""

import numpy as np
from fitdecode import profile

from psr.loaders.devices.activity import Columns, FloatArray, coalesce, select_rows
from psr.loaders.devices.channels import CHANNELS, ChannelSpec
from psr.loaders.devices.fit_decoder import FitFile, MessageTable
lazy from psr.loaders.devices.fit_kernels import unpack_beats, unpack_speed_and_distance

MAX_BEAT_AGE_S = 5


def read_samples(file: FitFile) -> Columns:
    """Return one row per record message of `file`, with unshifted FIT timestamps."""
    records = file["record"]
    time = records["timestamp"]
    samples = {"time": time} | {
        channel.name: _read_channel(records, channel) for channel in CHANNELS if channel.fit_fields
    }
    if records.has_field("compressed_speed_distance"):
        spans = records.locate_bytes("compressed_speed_distance")
        unpack_speed_and_distance(file.bytes, spans, samples["speed"], samples["distance"])
    if len(beat_messages := file["hr"]):
        strap_heart_rate = _read_strap_heart_rate(beat_messages, time)
        samples["heart_rate"] = coalesce(strap_heart_rate, samples["heart_rate"])
    if len(descriptions := file["field_description"]):
        samples["power"] = coalesce(samples["power"], *_read_developer_power(descriptions, records))
    is_untimed = np.isnan(time)
    return select_rows(samples, ~is_untimed) if np.count_nonzero(is_untimed) else samples


def _read_channel(records: MessageTable, channel: ChannelSpec) -> FloatArray:
    values = coalesce(*[records[name] for name in channel.fit_fields])
    return values if channel.fit_factor == 1 else values * channel.fit_factor


def read_lengths(file: FitFile) -> Columns:
    """Return one row per active pool length in `file`. Idle lengths are rests, and are omitted."""
    lengths = file["length"]
    duration = coalesce(lengths["total_timer_time"], lengths["total_elapsed_time"])
    columns = {
        "time": coalesce(lengths["start_time"], lengths["timestamp"] - duration),
        "duration": duration,
        "distance": lengths["avg_speed"] * duration,
        "strokes": lengths["total_strokes"],
        "stroke": lengths["swim_stroke"],
    }
    return select_rows(
        columns, (lengths["length_type"] != 0) & (duration > 0) & (columns["time"] > 0)
    )


def get_stroke_name(number: float) -> str | None:
    return profile.FIELD_TYPES["swim_stroke"].enum.get(number)


def _read_developer_power(descriptions: MessageTable, records: MessageTable) -> list[FloatArray]:
    """Return the developer fields of `records` named "power", which running power meters write."""
    keys = ("field_definition_number", "developer_data_index", "fit_base_type_id")
    return [
        records.read_raw(int(number), int(developer), int(base_type))
        for name, number, developer, base_type in zip(
            descriptions.read_bytes("field_name"), *(descriptions[key] for key in keys), strict=True
        )
        if name.partition(b"\0")[0].lower() == b"power"
        and all(0 <= value < 256 for value in (number, developer, base_type))
    ]


def _read_strap_heart_rate(messages: MessageTable, time: FloatArray) -> FloatArray:
    """Return the heart rate at each `time` from the `messages` that a swim strap appends."""
    beats = unpack_beats(
        messages.file.bytes,
        messages["timestamp"] + np.fmax(messages["fractional_timestamp"], 0),
        messages["event_timestamp"] * 1024,
        messages.locate_bytes("event_timestamp_12"),
        messages.locate_bytes("filtered_bpm"),
    )
    if not len(beats):
        return np.full(len(time), np.nan)
    beats.view(complex).sort(axis=0, kind="stable")  # By time and then rate, in linear time.
    beat_times, bpm = beats.T
    beat_indices = np.searchsorted(beat_times, time, side="right") - 1
    return np.where(
        (beat_indices >= 0) & (time - beat_times[beat_indices] <= MAX_BEAT_AGE_S),
        bpm[beat_indices],
        np.nan,
    )
