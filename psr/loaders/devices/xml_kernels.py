"""Compiled scans of the track points in XML. `data` is the document, followed by a zero byte."""

import numpy as np
from numpy.typing import NDArray

from psr.jit import compile_kernel
from psr.loaders.devices.activity import FloatArray

type ByteArray = NDArray[np.uint8]
type IndexArray = NDArray[np.int32]

MAX_NAMES, MAX_DEPTH = 64, 16
MIN_BYTES_PER_VALUE = 12
OPEN, CLOSE, SLASH, COLON, EQUALS, DOUBLE_QUOTE, SINGLE_QUOTE = b"<>/:=\"'"
MINUS, POINT, ZERO, NINE = b"-.09"
# Bits of `BYTE_CLASSES`. Text excludes references and all that depends on the encoding.
WHITESPACE, NAME_START, NAME, TEXT = 1, 2, 4, 8
BYTE_CLASSES = np.array(
    [
        WHITESPACE * (char in " \t\r\n")
        + NAME_START * (char.isalpha() or char == "_")
        + NAME * (char.isalnum() or char in "_.:-")
        + TEXT * (char in "\t\r\n" or (char.isprintable() and char not in "<>&"))
        for char in map(chr, range(128))
    ]
    + [0] * 128,
    np.uint8,
)
POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])  # These are exact.


@compile_kernel()
def _skip_bytes(data: ByteArray, offset: int, byte_class: int) -> int:
    """Return the offset of the first byte from `offset` that is not of `byte_class`."""
    while BYTE_CLASSES[data[np.uint64(offset)]] & byte_class:  # Unsigned, so without wraparound.
        offset += 1
    return offset


@compile_kernel()
def scan_points(data: ByteArray, tag: ByteArray) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Index the elements named `tag`. There are no runs unless all are plain, well-formed ASCII.

    Returns:
        runs: For each series of adjacent points, its start and end offsets, its first point's
            index and its point count.
        values: As rows, the name index, point index, and text's start and end offsets of each
            descendant of a point, and of each attribute of a point.
        names: For each local name, its start and end offsets, and 1 if it is an attribute's.
    """
    capacity = len(data) // MIN_BYTES_PER_VALUE + 1
    values, value_count = np.empty((4, capacity), np.int32), 0
    runs, run_count = np.empty((len(data) // (len(tag) + 3) + 1, 4), np.int32), 0
    names, name_count = np.empty((MAX_NAMES, 3), np.int32), 0
    name_hashes, open_names = np.empty(MAX_NAMES, np.int64), np.empty((MAX_DEPTH, 2), np.int64)
    failure = runs[:0], values[:, :0], names[:0]
    offset = depth = point_count = 0
    whitespace, name_class, text_class = np.int64(WHITESPACE), np.int64(NAME), np.int64(TEXT)
    while offset < len(data) - 1:
        if data[offset] != OPEN:
            if depth:
                return failure
            offset += 1
            continue
        tag_start = offset
        if depth and data[offset + 1] == SLASH:
            depth -= 1
            offset += 2
            for index in range(open_names[depth, 0], open_names[depth, 1]):
                if data[np.uint64(offset)] != data[np.uint64(index)]:
                    return failure
                offset += 1
            if data[offset] != CLOSE:
                return failure
            offset += 1
        else:
            start = offset + 1
            end = _skip_bytes(data, start, name_class)
            is_point = end - start == len(tag)
            for index in range(len(tag) if is_point else 0):
                is_point &= data[start + index] == tag[index]
            if not depth and not is_point:
                offset = end
                continue
            if (depth and is_point) or depth == MAX_DEPTH:
                return failure
            if is_point:
                if not run_count or (
                    _skip_bytes(data, np.int64(runs[run_count - 1, 1]), whitespace) != tag_start
                ):
                    runs[run_count, 0], runs[run_count, 2] = tag_start, point_count
                    runs[run_count, 3] = 0
                    run_count += 1
                runs[run_count - 1, 3] += 1
                point_count += 1
            open_names[depth, 0], open_names[depth, 1] = start, end
            element_row, is_attribute = value_count, 0
            while True:  # The first name is the element's, and the others are its attributes'.
                if not BYTE_CLASSES[data[start]] & NAME_START or value_count == capacity:
                    return failure
                offset = text_start = text_end = end
                if is_attribute:
                    if data[end] != EQUALS or data[end + 1] not in (DOUBLE_QUOTE, SINGLE_QUOTE):
                        return failure
                    text_start = text_end = end + 2
                    while data[text_end] != data[end + 1]:
                        if not BYTE_CLASSES[data[text_end]] & TEXT:
                            return failure
                        text_end += 1
                    offset = text_end + 1
                if is_point == is_attribute:
                    name_hash = is_attribute
                    for index in range(start, end):
                        name_hash = name_hash * 1_000_003 + data[np.uint64(index)]
                        if data[np.uint64(index)] == COLON and not is_attribute:
                            name_hash, start = 0, index + 1
                    name_index = 0
                    while name_index < name_count and name_hashes[name_index] != name_hash:
                        name_index += 1
                    if name_index == MAX_NAMES:
                        return failure
                    if name_index == name_count:
                        name_hashes[name_index], names[name_index, 2] = name_hash, is_attribute
                        names[name_index, 0], names[name_index, 1] = start, end
                        name_count += 1
                    values[0, value_count], values[1, value_count] = name_index, point_count - 1
                    values[2, value_count], values[3, value_count] = text_start, text_end
                    value_count += 1
                start = _skip_bytes(data, offset, whitespace)
                if data[start] == CLOSE or data[start] == SLASH:
                    break
                if start == offset:
                    return failure
                end, is_attribute = _skip_bytes(data, start, name_class), 1
            if data[start] == CLOSE:
                depth += 1
                offset = _skip_bytes(data, start + 1, text_class)
                if not is_point:
                    values[2, element_row], values[3, element_row] = start + 1, offset
                continue
            if data[start + 1] != CLOSE:
                return failure
            offset = start + 2
        if depth:
            offset = _skip_bytes(data, offset, text_class)
        else:
            runs[run_count - 1, 1] = offset
    if depth:
        return failure
    return runs[:run_count], values[:, :value_count], names[:name_count]


@compile_kernel()
def find_spans(values: IndexArray, is_selected: NDArray[np.bool_], point_count: int) -> IndexArray:
    """Return the text offsets of each point's last one of `values` whose name `is_selected`."""
    spans = np.zeros((point_count, 2), np.int32)
    for row in range(values.shape[1]):
        if is_selected[values[0, row]]:
            spans[values[1, row], 0], spans[values[1, row], 1] = values[2, row], values[3, row]
    return spans


@compile_kernel()
def join_spans(data: ByteArray, spans: IndexArray) -> ByteArray:
    """Return the texts at `spans`, each followed by a zero byte."""
    size = 0
    for row in range(len(spans)):
        size += spans[row, 1] - spans[row, 0] + 1
    joined, size = np.zeros(size, np.uint8), 0
    for row in range(len(spans)):
        for offset in range(spans[row, 0], spans[row, 1]):
            joined[size] = data[offset]
            size += 1
        size += 1
    return joined


@compile_kernel(error_model="numpy")
def parse_decimals(data: ByteArray, spans: IndexArray) -> FloatArray:
    """Return the number at each of `spans`: NaN if it is empty, and infinity unless it is plain.

    A plain number has digits, an optional minus and an optional point. 18 digits are significant.
    """
    numbers = np.empty(len(spans))
    for row in range(len(spans)):
        start, end = spans[row, 0], spans[row, 1]
        is_negative = data[start] == MINUS
        mantissa, exponent, has_point, has_digit, is_plain = 0, 0, False, False, True
        for offset in range(start + is_negative, end):
            byte = data[np.uint64(offset)]
            if byte == POINT and not has_point:
                has_point = True
            elif not ZERO <= byte <= NINE:
                is_plain = False
            elif mantissa < 10**17:
                mantissa = mantissa * 10 + (np.int64(byte) - ZERO)  # type: ignore[assignment]
                has_digit = True
                exponent += has_point
            else:
                is_plain &= has_point
        if not (is_plain and has_digit) or exponent >= len(POWERS_OF_TEN):
            numbers[row] = np.nan if start == end else np.inf
            continue
        divisor = POWERS_OF_TEN[exponent]
        quotient = mantissa / divisor
        if mantissa > 2**53:  # Its conversion was rounded, so the exact remainder corrects it.
            product = quotient * divisor
            remainder = mantissa - np.int64(product) - _compute_product_error(quotient, divisor)
            quotient += remainder / divisor
        numbers[row] = -quotient if is_negative else quotient
    return numbers


@compile_kernel()
def _compute_product_error(first: float, second: float) -> float:
    """Return the exact product of `first` and `second` minus the rounded one, by Dekker's split."""
    first_high = first * (2**27 + 1) - (first * (2**27 + 1) - first)
    second_high = second * (2**27 + 1) - (second * (2**27 + 1) - second)
    first_low, second_low = first - first_high, second - second_high
    error = first_high * second_high - first * second
    return error + first_high * second_low + first_low * second_high + first_low * second_low
