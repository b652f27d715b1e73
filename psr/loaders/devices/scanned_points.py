"""Read track points from the bytes of an XML document, without building an element for each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from psr.loaders.devices.activity import FloatArray
lazy from psr.loaders.devices import xml_kernels

# The attribute of the empty point that replaces a run of adjacent points. It has the run's index.
RUN_ATTRIBUTE = "psr-run"


@dataclass(frozen=True)
class PointIndex:
    """The result of `scan_points` for the points named `tag`. An attribute's name starts with @."""

    tag: str
    data: NDArray[np.uint8]
    runs: list[list[int]]
    values: NDArray[np.int32]
    names: list[str]

    @classmethod
    def scan_document(cls, content: bytes, tag: str) -> Self | None:
        """Return the index of `content`, or None if it has no points or needs an XML parser."""
        data = np.frombuffer(content + b"\0", np.uint8)
        runs, values, names = xml_kernels.scan_points(data, np.frombuffer(tag.encode(), np.uint8))
        if not len(runs):
            return None
        labels = [
            "@" * is_attribute + content[start:end].decode()
            for start, end, is_attribute in names.tolist()
        ]
        return cls(tag, data, runs.tolist(), np.ascontiguousarray(values), labels)

    def build_outline(self) -> bytes:
        """Return the document with one empty point, which has `RUN_ATTRIBUTE`, for each run."""
        parts, offset = [], 0
        for run_index, (start, end, _, _) in enumerate(self.runs):
            parts.append(self.data[offset:start].tobytes())
            parts.append(f'<{self.tag} {RUN_ATTRIBUTE}="{run_index}"/>'.encode())
            offset = end
        return b"".join([*parts, self.data[offset:-1].tobytes()])

    def select_runs(self, run_indices: list[int]) -> PointSelection:
        """Return the points of the runs at `run_indices`."""
        runs = [self.runs[run_index] for run_index in run_indices]
        rows = [np.arange(first, first + count) for _, _, first, count in runs]
        if not rows:
            return PointSelection(self, self.values[:, :0].copy(), np.empty(0, np.intp))
        # Only the values in range are searched, since a document can have many activities.
        indices = np.concatenate(rows)
        bounds = np.array([indices.min(), indices.max() + 1], np.int32)
        first, last = self.values[1].searchsorted(bounds)
        values = self.values[:, first:last].copy()
        values[1] -= bounds[0]
        return PointSelection(self, values, indices - bounds[0])


@dataclass(frozen=True)
class PointSelection:
    """The points at `indices`, among those that have `values`."""

    index: PointIndex
    values: NDArray[np.int32]
    indices: NDArray[np.intp]

    def read_texts(self, names: tuple[str, ...]) -> list[str | None]:
        """Return, for each point, the text of its last value that has one of `names`."""
        return self._decode_spans(self._find_spans(names))

    def read_numbers(self, names: tuple[str, ...]) -> tuple[FloatArray, list[str | None]]:
        """Return the numbers named `names`, and the texts of those for which it has infinity."""
        spans = self._find_spans(names)
        numbers = xml_kernels.parse_decimals(self.index.data, spans)
        return numbers, self._decode_spans(spans[np.isinf(numbers)])

    def _find_spans(self, names: tuple[str, ...]) -> NDArray[np.int32]:
        is_selected = np.array([name in names for name in self.index.names], bool)
        if not (len(self.indices) and is_selected.any()):
            return np.zeros((len(self.indices), 2), np.int32)
        spans = xml_kernels.find_spans(self.values, is_selected, self.indices.max() + 1)
        return spans.take(self.indices, axis=0)

    def _decode_spans(self, spans: NDArray[np.int32]) -> list[str | None]:
        joined = xml_kernels.join_spans(self.index.data, spans).tobytes().decode()
        return [text or None for text in joined.split("\0")[:-1]]
