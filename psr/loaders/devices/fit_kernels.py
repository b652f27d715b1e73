"""Compiled loops over the messages of a FIT file. `data` is the file's content."""

import numpy as np
from numpy.typing import NDArray

from psr.jit import compile_kernel
from psr.loaders.devices.activity import FloatArray

type ByteArray = NDArray[np.uint8]
type IndexArray = NDArray[np.int32]

COMPRESSED, DEFINITION, DEVELOPER = 0x80, 0x40, 0x20
NATIVE = -1  # The developer index of a field of the FIT profile.
# Some devices repeat a definition before each message. This many are searched for a duplicate.
MAX_COMPARED_DEFINITIONS = 64
# By base type number: the size in bytes, or 0 if it is not a number, and the missing value's bits.
TYPE_SIZES = np.array([1, 1, 1, 2, 2, 4, 4, 0, 4, 8, 1, 2, 4, 1] + [0] * 18)
MISSING_BITS = np.array(
    [0xFF, 0x7F, 0xFF, 0x7FFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF, 0, -1, -1, 0, 0, 0, 0xFF] + [0] * 18
)
SINT8, SINT16, SINT32, FLOAT32, FLOAT64 = 1, 3, 5, 8, 9


@compile_kernel()
def index_messages(
    data: ByteArray,
    offset: int,
    end: int,
    messages: IndexArray,
    definitions: IndexArray,
    counts: NDArray[np.int64],
) -> tuple[int, bool]:
    """Index the messages from `offset`. Return where the scan stops, and whether it reached `end`.

    Args:
        messages: Receives each data message's offset, definition index and global number, as rows.
        definitions: Receives each definition's offset, its size and its messages' size, as columns.
        counts: The counts of `messages`, of `definitions` and of compressed timestamps, and the
            number of messages that may still be read. They are updated.
    """
    local_definitions = np.full(16, -1)
    while counts[3] > 0:
        counts[3] -= 1
        if offset >= end:
            return offset, True
        header = data[offset]
        if header & (COMPRESSED | DEFINITION) != DEFINITION:
            index = local_definitions[(header >> 5) & 3 if header & COMPRESSED else header & 15]
            if index < 0 or offset + definitions[index, 2] > len(data):
                break
            start = definitions[index, 0]
            is_big_endian = data[start + 2]
            number = data[start + 3 + is_big_endian] | data[start + 4 - is_big_endian] << 8
            row = counts[0]
            messages[0, row], messages[1, row], messages[2, row] = offset, index, number
            counts[0] += 1
            counts[2] += header >> 7
            offset += definitions[index, 2]
            continue
        if offset + 6 > end or data[offset + 2] > 1:
            break
        size = native_size = 6 + 3 * data[offset + 5]
        if header & DEVELOPER:
            size += 1 + (3 * data[offset + size] if offset + size < end else 0)
        if offset + size > end:
            break
        index = counts[1]
        for earlier in range(max(index - MAX_COMPARED_DEFINITIONS, 0), index):
            if definitions[earlier, 1] == size:
                start, equal_size = definitions[earlier, 0], 2
                while equal_size < size and data[start + equal_size] == data[offset + equal_size]:
                    equal_size += 1
                if equal_size == size:
                    index = earlier
                    break
        if index == counts[1]:
            message_size = 1
            for entry in range(offset + 6, offset + native_size, 3):
                message_size += data[entry + 1]
            for entry in range(offset + native_size + 1, offset + size, 3):
                message_size += data[entry + 1]
            definitions[index, 0], definitions[index, 1] = offset, size
            definitions[index, 2] = message_size
            counts[1] += 1
        local_definitions[header & 15] = index
        offset += size
    return offset, False


@compile_kernel()
def locate_field(
    data: ByteArray, definitions: IndexArray, number: int, developer: int
) -> IndexArray:
    """Return the offset, size and base type of field `number` in each of `definitions`, or 0s."""
    locations = np.zeros((len(definitions), 3), np.int32)
    for index in range(len(definitions)):
        start = definitions[index, 0]
        entry, native_end, offset = start + 6, start + 6 + 3 * data[start + 5], 1
        while entry + 3 <= start + definitions[index, 1]:
            if entry == native_end:  # This byte is the count of developer fields.
                entry += 1
            if data[entry] == number and developer == (
                NATIVE if entry < native_end else np.int64(data[entry + 2])
            ):
                locations[index, 0], locations[index, 1] = offset, data[entry + 1]
                locations[index, 2] = data[entry + 2]
            offset += data[entry + 1]
            entry += 3
    return locations


@compile_kernel(error_model="numpy")
def read_field(
    data: ByteArray,
    messages: IndexArray,
    definitions: IndexArray,
    number: int,
    developer: int,
    base_type: int,
    scale: float,
    value_offset: float,
) -> FloatArray:
    """Return field `number` of `messages`: NaN if it is missing, and an array's first element.

    A nonzero `base_type` replaces the declared one.
    """
    locations = locate_field(data, definitions, number, developer)
    column = np.empty(messages.shape[1])
    previous, offset, field_type, size, is_big_endian = -1, 0, 0, 0, False
    for row in range(len(column)):
        index = messages[1, row]
        if index != previous:
            previous, offset = index, locations[index, 0]
            field_type = (base_type if base_type else locations[index, 2]) & 31
            size = TYPE_SIZES[field_type] if locations[index, 1] >= TYPE_SIZES[field_type] else 0
            is_big_endian = data[definitions[index, 0] + 2] != 0
        start, bits = messages[0, row] + offset, 0
        for step in range(size):
            # An unsigned index needs no check for wraparound.
            bits = bits << 8 | data[np.uint64(start + (step if is_big_endian else size - 1 - step))]
        if size == 0 or bits == MISSING_BITS[field_type]:
            value = np.nan
        elif field_type == FLOAT32:
            value = np.float64(np.uint32(bits).view(np.float32))
        elif field_type == FLOAT64:
            value = np.int64(bits).view(np.float64)
        elif field_type in (SINT8, SINT16, SINT32):
            value = np.float64(bits - (bits >> (8 * size - 1) << (8 * size)))
        else:
            value = np.float64(bits)
        column[row] = value / scale - value_offset
    return column


@compile_kernel()
def select_messages(
    messages: IndexArray, message_count: int, definitions: IndexArray, number: int
) -> tuple[IndexArray, IndexArray]:
    """Return those of `messages` that have the global `number`, and the `definitions` they use.

    The rows of the result are the offset, the index in the new definitions, and that in `messages`.
    """
    count = 0
    for row in range(message_count):
        if messages[2, np.uint64(row)] == number:
            count += 1
    selected = np.empty((3, count), np.int32)
    used = np.empty((min(count, len(definitions)), 3), np.int32)
    if not count:
        return selected, used
    new_indices, count, used_count = np.full(len(definitions), -1), 0, 0
    for row in range(message_count):
        if messages[2, row] == number:
            index = messages[1, row]
            if new_indices[index] < 0:
                for column in range(3):
                    used[used_count, column] = definitions[index, column]
                new_indices[index] = used_count
                used_count += 1
            selected[0, count], selected[1, count] = messages[0, row], new_indices[index]
            selected[2, count] = row
            count += 1
    return selected, used[:used_count]


@compile_kernel()
def expand_timestamps(headers: ByteArray, times: FloatArray) -> None:
    """Fill in the `times` of the messages whose `headers` have a compressed timestamp."""
    previous = np.nan
    for row in range(len(times)):
        if headers[row] & COMPRESSED:
            times[row] = previous + ((headers[row] & 31) - previous) % 32
        if times[row] >= 0:
            previous = times[row]


@compile_kernel()
def unpack_speed_and_distance(
    data: ByteArray, spans: IndexArray, speed: FloatArray, distance: FloatArray
) -> None:
    """Fill the NaNs of `speed` and `distance` from the 12-bit values at `spans`.

    The packed speed is in cm/s, and the packed distance in m/16, which wraps around.
    """
    total = 0
    for row in range(len(speed)):
        start = spans[0, row]
        if spans[1, row] < 3:
            continue
        packed = data[start] + 0x100 * data[start + 1] + 0x10000 * data[start + 2]
        if packed != 0xFFFFFF:
            total += ((packed >> 12) - total) & 0xFFF
            if np.isnan(speed[row]):
                speed[row] = (packed & 0xFFF) / 100
            if np.isnan(distance[row]):
                distance[row] = total / 16


@compile_kernel()
def unpack_beats(
    data: ByteArray,
    anchors: FloatArray,
    full_counters: FloatArray,
    counter_spans: IndexArray,
    rate_spans: IndexArray,
) -> FloatArray:
    """Return the time and the heart rate of each valid beat in a strap's messages, as columns.

    A message with `full_counters` relates the strap's counter to the clock time in `anchors`. Later
    beats have only the low 12 bits of the counter, in units of 1/1024 s. The spans are the offsets
    and sizes of each message's packed counters and of its rates.
    """
    capacity = len(anchors)
    for size in rate_spans[1]:
        capacity += size
    beats, count = np.empty((capacity, 2)), 0
    origin = counter = np.nan
    for row in range(len(anchors)):
        rate_start, rate_count = rate_spans[0, row], rate_spans[1, row]
        has_anchor = full_counters[row] >= 0
        if has_anchor:
            counter = full_counters[row]
            if anchors[row] >= 0:
                origin = anchors[row] - counter / 1024
        beat_count = min(rate_count, counter_spans[1, row] * 8 // 12)
        for index in range(-1 if has_anchor and rate_count else 0, beat_count):
            if index >= 0:
                start = counter_spans[0, row] + index * 3 // 2
                low_bits = (data[start] | data[start + 1] << 8) >> (index % 2 * 4) & 0xFFF
                step = low_bits - counter
                counter += step - 4096 * np.floor(step / 4096)
            time, rate = origin + counter / 1024, data[rate_start + max(index, 0)]
            if time >= 0 and 0 < rate < 255:
                beats[count, 0], beats[count, 1] = time, rate
                count += 1
    return beats[:count]
