"""Decode the FIT protocol into one array per field of each message type.

One pass indexes the message offsets. A field is then extracted from all its messages at once, with
the number, scale and offset from fitdecode's copy of the FIT profile.
"""

from functools import cache, cached_property
from typing import Any

import numpy as np
from fastcrc import crc16
from fitdecode import profile
from numpy.typing import NDArray

from psr.errors import InvalidDataError, LimitExceededError
from psr.loaders.devices.activity import FloatArray
from psr.loaders.limits import MAX_FIT_MESSAGES
lazy from psr.loaders.devices import fit_kernels

MESSAGE_NUMBERS = {kind.name: number for number, kind in profile.MESSAGE_TYPES.items()}
CHECKSUM_BYTES = 2
MIN_DEFINITION_BYTES = 6


def is_fit(content: bytes, offset: int = 0) -> bool:
    """Return whether `content` has a FIT header at `offset`."""
    return content[offset + 8 : offset + 12] == b".FIT" and content[offset] >= 12


class FitFile:
    """The messages of a FIT file or a chain of files. A wrong checksum raises `InvalidDataError`.

    `unread_bytes` counts the trailing bytes that cannot be decoded. `has_checksum` is False if any
    file of the chain has none.
    """

    def __init__(self, content: bytes) -> None:
        if not is_fit(content):
            raise InvalidDataError("The file has no FIT header.", hint="Download it again.")
        self.content = content
        self.bytes = np.frombuffer(content, np.uint8)
        self.has_checksum = True
        capacity = min(len(content), MAX_FIT_MESSAGES)
        self._messages = np.empty((3, capacity), np.int32)
        self._definitions = np.empty(
            (min(len(content) // MIN_DEFINITION_BYTES, capacity), 3), np.int32
        )
        self._counts = np.array([0, 0, 0, MAX_FIT_MESSAGES])  # As `index_messages` defines them.
        offset = 0
        while is_fit(content, offset):
            start, offset = offset, self._index_messages(offset)
            self.has_checksum &= self._verify_checksum(start, offset)
        self.unread_bytes = max(0, len(content) - offset)

    def __getitem__(self, name: str) -> MessageTable:
        number, (message_count, definition_count, _, _) = (
            MESSAGE_NUMBERS[name],
            self._counts.tolist(),
        )
        messages, definitions = fit_kernels.select_messages(
            self._messages, message_count, self._definitions[:definition_count], number
        )
        return MessageTable(self, number, messages, definitions)

    def _index_messages(self, offset: int) -> int:
        """Index the file at `offset`, and return the offset of the next file of the chain."""
        content = self.content
        data_size = int.from_bytes(content[offset + 4 : offset + 8], "little")
        offset += content[offset]
        # A device writes the size last, so it is 0 or too large in an unfinished file.
        end = min(offset + data_size, len(content)) if data_size else len(content)
        offset, is_complete = fit_kernels.index_messages(
            self.bytes, offset, end, self._messages, self._definitions, self._counts
        )
        if is_complete:
            return offset + CHECKSUM_BYTES
        if not self._counts[3]:
            raise LimitExceededError(
                f"The file reaches the limit of {MAX_FIT_MESSAGES:,} messages.", hint="Split it."
            )
        return offset

    def _verify_checksum(self, start: int, scan_end: int) -> bool:
        """Return whether the file at offset `start` has a checksum. Raise if it is wrong."""
        content = self.content
        data_size = int.from_bytes(content[start + 4 : start + 8], "little")
        body_start = start + content[start]
        end = body_start + data_size
        if not data_size or len(content) < end + CHECKSUM_BYTES:
            return False
        checksum = int.from_bytes(content[end : end + CHECKSUM_BYTES], "little")
        # The checksum should include the header, but some writers exclude it.
        if any(crc16.arc(content[first:end]) == checksum for first in (start, body_start)):
            return True
        if checksum == 0 or (len(content) == end + CHECKSUM_BYTES and self._is_truncated(scan_end)):
            return False
        raise InvalidDataError(
            "The checksum is wrong, so the file was damaged after it was recorded.",
            hint="Copy it from the device again, or export the activity as TCX.",
        )

    def _is_truncated(self, scan_end: int) -> bool:
        """Return whether the bytes after `scan_end` are one incomplete message.

        A device that stops inside a message can declare the size that it wrote, without a checksum.
        Corruption can look the same, but misaligns the scan and so gives invalid timestamps.
        """
        max_size = self._definitions[: self._counts[1], 2].max(initial=0)
        if not CHECKSUM_BYTES < len(self.content) - scan_end < max_size:
            return False
        steps = np.diff(self["record"]["timestamp"])
        del self.expanded_timestamps  # Further files of the chain may follow.
        return len(steps) > 0 and bool(((steps >= 0) & (steps < 86_400)).all())

    @cached_property
    def expanded_timestamps(self) -> FloatArray | None:
        """The timestamp of every message, or None if none is compressed."""
        message_count, definition_count, compressed_count, _ = self._counts.tolist()
        if not compressed_count:
            return None
        messages = np.ascontiguousarray(self._messages[:, :message_count])
        table = MessageTable(self, -1, messages, self._definitions[:definition_count])
        times = table.read_raw(profile.FIELD_NUM_TIMESTAMP, fit_kernels.NATIVE)
        fit_kernels.expand_timestamps(self.bytes[messages[0]], times)
        return times


class MessageTable:
    """The messages of one type, in file order. `messages["speed"]` is a column."""

    def __init__(
        self,
        file: FitFile,
        number: int,
        messages: NDArray[np.int32],
        definitions: NDArray[np.int32],
    ) -> None:
        """`messages` and `definitions` are the result of `select_messages`."""
        self.file, self.number = file, number
        self._messages, self._definitions = messages, definitions

    def __len__(self) -> int:
        return self._messages.shape[1]

    def __getitem__(self, name: str) -> FloatArray:
        if name == "timestamp" and (times := self.file.expanded_timestamps) is not None:
            return times[self._messages[2]]
        return fit_kernels.read_field(
            self.file.bytes, self._messages, self._definitions, *_get_encoding(self.number, name)
        )

    def read_raw(self, number: int, developer: int, base_type: int = 0) -> FloatArray:
        """Return the unscaled values of the field `number` of `developer`."""
        return fit_kernels.read_field(
            self.file.bytes,
            self._messages,
            self._definitions,
            number,
            developer,
            base_type,
            1.0,
            0.0,
        )

    def locate_bytes(self, name: str) -> NDArray[np.int32]:
        """Return the offset and the size of field `name` in each message, as two rows."""
        offsets, sizes, _ = self._locate_field(name).T.take(self._messages[1], axis=1)
        return np.array([self._messages[0] + offsets, sizes])

    def read_bytes(self, name: str) -> list[bytes]:
        """Return the bytes of field `name` in each message, for strings and packed arrays."""
        starts, sizes = self.locate_bytes(name).tolist()
        return [self.file.content[i : i + size] for i, size in zip(starts, sizes, strict=True)]

    def has_field(self, name: str) -> bool:
        return bool(np.count_nonzero(self._locate_field(name)))

    def read_labels(self, name: str) -> list[str | None]:
        """Return the profile's label for each value of the enumerated field `name`."""
        labels = _get_profile_fields(self.number)[name].type.enum
        return [labels.get(value) for value in self[name].tolist()]

    def _locate_field(self, name: str) -> NDArray[np.int32]:
        number, developer, *_ = _get_encoding(self.number, name)
        return fit_kernels.locate_field(self.file.bytes, self._definitions, number, developer)


@cache
def _get_profile_fields(number: int) -> dict[str, Any]:
    fields = profile.MESSAGE_TYPES[number].fields.values()
    return {"timestamp": profile.FIELD_TYPE_TIMESTAMP} | {spec.name: spec for spec in fields}


@cache
def _get_encoding(message_number: int, name: str) -> tuple[int, int, int, float, float]:
    """Return the arguments of `read_field` that describe the field `name`."""
    spec = _get_profile_fields(message_number)[name]
    return spec.def_num, fit_kernels.NATIVE, 0, float(spec.scale or 1), float(spec.offset or 0)
