"""Parse device files in parallel, with a bounded number in memory."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from psr.errors import InvalidDataError, PsrError
from psr.loaders.devices.archives import FileEntry
from psr.loaders.devices.recording import DeviceFile

# Decompression, hashing and the compiled scans release the GIL. The rest is serial, so that more
# threads gain nothing. A worker process would take 2 s to start, and 200 MB.
MAX_THREAD_COUNT = 3
MAX_PENDING_FILES = 6

type FileParser = Callable[[bytes], DeviceFile]


@dataclass(frozen=True)
class ReadResult:
    path: Path
    sha256: str
    outcome: DeviceFile | PsrError


def create_executor() -> Executor:
    """Return a thread pool that leaves one core to the writing thread and PostgreSQL."""
    return ThreadPoolExecutor(min(max((os.process_cpu_count() or 1) - 1, 1), MAX_THREAD_COUNT))


def parse_files(
    files: Iterable[tuple[FileEntry, FileParser]], executor: Executor, stored_hashes: Container[str]
) -> Iterator[ReadResult]:
    """Yield a result for each of `files`. One with a SHA-256 in `stored_hashes` is not parsed."""
    pending: deque[tuple[Path, str, Future[DeviceFile | PsrError]]] = deque()

    def pop_result() -> ReadResult:
        path, sha256, future = pending.popleft()
        return ReadResult(path, sha256, future.result())

    for entry, parser in files:
        try:
            content = entry.read()
        except PsrError as error:
            yield ReadResult(entry.path, "", error)
            continue
        sha256 = hashlib.sha256(content).hexdigest()
        if sha256 in stored_hashes:
            yield ReadResult(entry.path, sha256, DeviceFile({}))
            continue
        pending.append((entry.path, sha256, executor.submit(_try_parse, parser, content)))
        if len(pending) > MAX_PENDING_FILES:
            yield pop_result()
    while pending:
        yield pop_result()


def _try_parse(parser: FileParser, content: bytes) -> DeviceFile | PsrError:
    """Return the result or error of `parser`, so that an invalid file does not abort the load."""
    try:
        return parser(content)
    except PsrError as error:
        return error.with_traceback(None)  # The stack frames would keep `content` in memory.
    except (ValueError, LookupError, ArithmeticError) as error:
        return InvalidDataError(f"It holds values that cannot be read ({error}).")
