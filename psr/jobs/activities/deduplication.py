"""Group recordings into sessions by their overlap in time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import batched

import pandas as pd

MIN_OVERLAP_FRACTION = 0.3
MIN_CROSS_SPORT_OVERLAP_FRACTION = 0.7
START_TOLERANCE_S = 120
MAX_SPEED_RATIO = 2
MAX_DURATION_RATIO = 1.25


@dataclass(frozen=True)
class RecordingCandidate:
    """`spans` has the start and end of each active period, in seconds since the epoch.

    Without samples, the only span is the active time from the start, so it can precede `end`.
    """

    id: int
    file_id: int
    format: str
    sport: str | None
    has_samples: bool
    quality: float
    spans: list[tuple[float, float]]
    distance_m: float
    end: float

    @property
    def duration_s(self) -> float:
        return sum(end - start for start, end in self.spans)

    @property
    def score(self) -> float:
        return self.duration_s * self.quality


def select_main_recordings(recordings: pd.DataFrame) -> pd.Series:
    """Map the id of each of `recordings` to the id of its session's main recording.

    Of overlapping recordings, the most informative are selected: a watch's over a phone's, five
    legs over one track of the whole race, a complete run over its first mile.
    """
    main_ids: dict[int, int] = {}
    for group in _group_overlapping(_build_candidates(recordings)):
        if len(group) == 1:
            main_ids[group[0].id] = group[0].id
            continue
        by_score = sorted(group, key=lambda candidate: (-candidate.score, candidate.id))
        by_quality = sorted(by_score, key=lambda candidate: -candidate.quality)
        selected = max(map(_select_distinct, (by_quality, by_score)), key=_sum_scores)
        for candidate in group:
            matches = [candidate]
            if candidate not in selected:
                matches = [other for other in selected if _is_same_session(other, candidate)]
            main_ids[candidate.id] = max(matches, key=partial(_compute_similarity, candidate)).id
    return pd.Series(main_ids, dtype="int64")


def _build_candidates(recordings: pd.DataFrame) -> list[RecordingCandidate]:
    has_samples, file_ids = recordings["samples"] > 0, recordings["source_file_id"]
    quality = (
        1
        + 0.05 * recordings["channels"]
        + 0.3 * recordings["weighted_heart_rate_bpm"].notna()
        + 0.2 * recordings["has_timer"]
        + 0.1 * (recordings["format"] == "fit")
    ).where(has_samples, 0.4 + 0.1 * recordings["has_timer"])
    quality *= 1 - 0.5 * (recordings["sport"] == "multisport")
    # A row of an activity list is superseded by that of a later export, which may be edited.
    last_file_ids = recordings.groupby(["format", "start_clock"])["source_file_id"].transform("max")
    quality = quality.where(has_samples | (file_ids == last_file_ids), 1e-6)
    spans = [
        [(start + from_s, start + to_s) for from_s, to_s in batched(offsets_s, 2, strict=True)]
        for start, offsets_s in zip(recordings["start"], recordings["spans_s"], strict=True)
    ]
    sports = [sport if isinstance(sport, str) else None for sport in recordings["sport"]]
    columns = recordings.index, file_ids, recordings["format"], sports, has_samples, quality, spans
    distances_m = recordings["distance_m"].astype(float).fillna(0)
    ends = recordings["start"] + recordings["elapsed_s"]
    return [RecordingCandidate(*row) for row in zip(*columns, distances_m, ends, strict=True)]


def _group_overlapping(candidates: list[RecordingCandidate]) -> Iterator[list[RecordingCandidate]]:
    group: list[RecordingCandidate] = []
    group_end = 0.0
    for candidate in sorted(candidates, key=lambda candidate: candidate.spans[0]):
        if group and candidate.spans[0][0] >= group_end:
            yield group
            group = []
        group.append(candidate)
        group_end = max(group_end, candidate.spans[-1][1], candidate.end)
    if group:
        yield group


def _select_distinct(candidates: list[RecordingCandidate]) -> list[RecordingCandidate]:
    """Select greedily, in the order of `candidates`, one recording per session."""
    selected: list[RecordingCandidate] = []
    for candidate in candidates:
        if not any(_is_same_session(candidate, other) for other in selected):
            selected.append(candidate)
    return selected


def _sum_scores(candidates: list[RecordingCandidate]) -> float:
    return sum(candidate.score for candidate in candidates)


def _is_same_session(a: RecordingCandidate, b: RecordingCandidate) -> bool:
    is_same_file = a.file_id == b.file_id
    if is_same_file and a.format == "fit":
        return False
    overlap_s = _compute_overlap_s(a, b)
    if not (a.has_samples and b.has_samples):
        # Without samples, the times of the pauses are unknown.
        if not is_same_file and _have_same_start(a, b):
            return overlap_s > 0
        # An activity that was entered manually can have the default start time of its form.
        if len({a.sport, b.sport} - {None, "multisport", "transition"}) > 1:
            min_overlap_s = MIN_CROSS_SPORT_OVERLAP_FRACTION * max(a.duration_s, b.duration_s)
            return not is_same_file and overlap_s > min_overlap_s
        if _have_same_end_and_duration(a, b):  # One device was started early, and then paused.
            return True
    shorter, longer = sorted((a, b), key=lambda candidate: candidate.duration_s)
    if overlap_s <= MIN_OVERLAP_FRACTION * shorter.duration_s:
        return False
    if longer.has_samples or longer.sport == "multisport" or _have_same_start(a, b):
        return True
    # A listed duration can include hours in which the timer was not stopped.
    return overlap_s > MIN_OVERLAP_FRACTION * longer.duration_s or _have_similar_speed(a, b)


def _have_similar_speed(a: RecordingCandidate, b: RecordingCandidate) -> bool:
    slower, faster = sorted(candidate.distance_m / candidate.duration_s for candidate in (a, b))
    return faster < MAX_SPEED_RATIO * slower


def _have_same_start(a: RecordingCandidate, b: RecordingCandidate) -> bool:
    return abs(a.spans[0][0] - b.spans[0][0]) <= START_TOLERANCE_S


def _have_same_end_and_duration(a: RecordingCandidate, b: RecordingCandidate) -> bool:
    shorter_s, longer_s = sorted((a.duration_s, b.duration_s))
    tolerance_s = min(START_TOLERANCE_S, MIN_OVERLAP_FRACTION * shorter_s)
    return abs(a.end - b.end) <= tolerance_s and longer_s <= MAX_DURATION_RATIO * shorter_s


def _compute_similarity(a: RecordingCandidate, b: RecordingCandidate) -> tuple[bool, float]:
    return _have_same_start(a, b), _compute_overlap_s(a, b)


def _compute_overlap_s(a: RecordingCandidate, b: RecordingCandidate) -> float:
    return sum(
        max(0, min(a_end, b_end) - max(a_start, b_start))
        for a_start, a_end in a.spans
        for b_start, b_end in b.spans
    )
