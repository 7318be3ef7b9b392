"""Unpack the tables in a zip archive, one at a time."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from dlorg.ingest.cells import scratch_file
from dlorg.ingest.formats import FORMATS, format_of
from dlorg.ingest.limits import MAX_ARCHIVE_MEMBERS, Unreadable, check_expansion
from dlorg.ingest.scan import SIDE_FILES
from dlorg.ingest.sources import logged_tables, whole_table

ENCRYPTED = 0x1  # a bit of a member's flags


def archive_members(
    path: Path, is_ignored: Callable[[str], bool], scratch: Path
) -> Iterator[tuple[str, Callable[[], Path]]]:
    """Yield a name for each member that may hold tables, and how to unpack it. Inner archives are not opened."""
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.replace("\\", "/"): member for member in archive.infolist() if not member.is_dir()}
        if logged := logged_tables(members):
            raise Unreadable(
                f"holds a folder that {whole_table(next(iter(logged.values())), 'unpack it into the lake')}"
            )
        wanted = [
            name
            for name in sorted(members)
            if format_of(name) in {*FORMATS.values()} - {"zip"}
            and not any(is_ignored(str(above)) for above in (name, *PurePosixPath(name).parents[:-1]))
        ]
        if len(wanted) > MAX_ARCHIVE_MEMBERS:
            raise Unreadable(f"holds more than {MAX_ARCHIVE_MEMBERS:,} files; unpack it into the lake")
        unpacked = [
            members[name + ending] for name in wanted for ending in ("", *SIDE_FILES) if name + ending in members
        ]
        check_expansion(path.stat().st_size, sum(member.file_size for member in unpacked))
        counts = Counter(PurePosixPath(name).name for name in wanted)
        for name in wanted:
            short = PurePosixPath(name).name
            yield (
                short if counts[short] == 1 else name.replace("/", " - "),
                partial(_unpack, archive, members, name, scratch),
            )


def _unpack(archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], name: str, scratch: Path) -> Path:
    """Write a member under a name of our own, with its side files if it is a database."""
    target = scratch_file(scratch)
    for ending in ("", *SIDE_FILES):
        if member := members.get(name + ending):
            if member.flag_bits & ENCRYPTED:
                raise Unreadable("is protected by a password; save a copy without one")
            with archive.open(member) as content, Path(f"{target}{ending}").open("wb") as file:
                shutil.copyfileobj(content, file)
    return target
