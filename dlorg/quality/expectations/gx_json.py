"""Write a suite as Great Expectations' own JSON, and work out from an edited one what a person changed."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dlorg.errors import DlorgError
from dlorg.quality.expectations.values import as_time
from dlorg.records.base import digest
from dlorg.records.expectations import Expectation, Suite, SuiteEdits

VALUE_SETS = ("value_set", "value_pairs_set")
IGNORED = ("result_format", "catch_exceptions", "batch_id")
# Great Expectations leaves these out when it saves a suite.
DEFAULTS = {
    "mostly": 1,
    "strict_min": False,
    "strict_max": False,
    "exact_match": True,
    "allow_relative_error": False,
    "ignore_row_if": "all_values_are_missing",
}


class Stamp(NamedTuple):
    """What an exported expectation was, by which it is known again when the file comes back."""

    origin: str
    key: str
    arguments: str  # a digest of its type, its arguments and its action
    values: str  # a digest of its value set alone

    @classmethod
    def of(cls, expectation: Expectation) -> "Stamp":
        kwargs = {
            k: _normal(v) for k, v in sorted(expectation.kwargs.items()) if v is not None and DEFAULTS.get(k) != v
        }
        values = [sorted(map(repr, found)) for name in VALUE_SETS if isinstance(found := kwargs.pop(name, None), list)]
        arguments = digest(expectation.type, kwargs, values, expectation.action)
        return cls(expectation.origin, expectation.key, arguments[:12], digest(values)[:12])


def _normal(value: Any) -> Any:
    """Great Expectations writes 5 as 5.0, and a time in its own way."""
    if isinstance(value, dict):
        return {key: _normal(part) for key, part in sorted(value.items())}
    if isinstance(value, list):
        return list(map(_normal, value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return time.isoformat() if (time := as_time(value)) else value


def suite_json(suite: Suite, expectations: Sequence[Expectation]) -> dict[str, Any]:
    """Return what `great_expectations.ExpectationSuite(**...)` takes."""
    written = [
        {
            "type": one.type,
            "kwargs": one.kwargs,
            "meta": {"rule": one.rule, "origin": one.origin, "action": one.action, "dlorg": ":".join(Stamp.of(one))},
        }
        for one in expectations
    ]
    exported = " ".join(one.key for one in expectations if one.origin in ("learnt", "declared"))
    meta = {"dlorg": {"id": suite.id, "path": suite.path, "exported": exported, "count": len(written)}}
    return {"name": suite.path, "expectations": written, "meta": meta, "notes": list(suite.notes) or None}


def parse_suite(given: str | bytes | Mapping[str, Any]) -> Mapping[str, Any]:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON value")

    try:
        text = given if isinstance(given, str | bytes) else json.dumps(given)
        found = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, parse_constant=refuse)
        json.dumps(found, ensure_ascii=False, allow_nan=False).encode()  # no lone surrogate, and no 1e999
    except (ValueError, TypeError, RecursionError) as error:
        raise DlorgError(f"the suite is not valid JSON ({error})") from None
    if not isinstance(found, dict) or not isinstance(found.get("expectations"), list):
        raise DlorgError("the suite has no list of expectations; give one as Great Expectations 1 saves it")
    return found


def is_as_exported(text: bytes) -> bool:
    """Return whether a file is a suite that dlorg wrote, and that nobody has changed since."""
    try:
        document = parse_suite(text)
        read = [_read_expectation(number, item) for number, item in enumerate(document["expectations"], 1)]
    except DlorgError:
        return False
    is_whole = _mapping(_mapping(document.get("meta")).get("dlorg")).get("count") == len(read)
    return is_whole and all(stamp and stamp.arguments == Stamp.of(one).arguments for one, stamp in read)


def edits_from(document: Mapping[str, Any], suite: Suite, before: SuiteEdits) -> tuple[SuiteEdits, list[str]]:
    """Return the edits that make a suite into the document, and remarks. Only earlier removals are carried over."""
    own = _mapping(_mapping(document.get("meta")).get("dlorg"))
    is_ours = suite.id == own.get("id") or suite.path == own.get("path")
    current = {entry.expectation.key: entry.expectation for entry in suite.entries}
    added, remarks = [], []
    unchanged: list[tuple[str, Expectation]] = []
    for number, item in enumerate(document["expectations"], 1):
        expectation, stamp = _read_expectation(number, item)
        now = Stamp.of(expectation)
        if is_ours and stamp and stamp.values == now.values:
            expectation = _with_reference(expectation, current, stamp.key)
        if is_ours and stamp and stamp.origin != "edited" and stamp.arguments == now.arguments:
            unchanged.append((stamp.key, expectation))
        else:
            added.append(expectation)
    exported = Counter(str(own.get("exported", "")).split() if is_ours else ())
    kept = Counter(key for key, _ in unchanged)
    removed = {key for key in exported if kept[key] < exported[key]}
    added += [expectation for key, expectation in unchanged if key in removed]  # they share a key with a removed one
    if is_ours and any(one.origin == "configured" and not kept[key] for key, one in current.items()):
        remarks.append("The expectations of the settings file stay as they are; change them there.")
    staying = {one.key for one in added}
    if dropped := sum(one.origin == "edited" and key not in staying for key, one in current.items()):
        remarks.append(f"The file lacks {dropped:,} of the expectations that people had added.")
    removed.update(key for key in before.removed if not kept[key])
    return SuiteEdits(added=tuple(added), removed=tuple(sorted(removed))), remarks


def _read_expectation(number: int, item: Any) -> tuple[Expectation, Stamp | None]:
    item = _mapping(item)
    meta, kwargs = _mapping(item.get("meta")), item.get("kwargs", {})
    if not isinstance(item.get("type"), str) or not isinstance(kwargs, dict):
        raise DlorgError(f"expectation {number} needs a type and its kwargs")
    if (action := meta.get("action", "warn")) not in ("warn", "quarantine"):
        raise DlorgError(f"expectation {number} has the action {action!r}; choose warn or quarantine")
    kwargs = {name: value for name, value in kwargs.items() if name not in IGNORED and value is not None}
    parts = str(meta.get("dlorg", "")).split(":")
    stamp = Stamp(*parts) if len(parts) == len(Stamp._fields) else None
    return Expectation(type=item["type"], kwargs=kwargs, origin="edited", action=action), stamp


def _with_reference(expectation: Expectation, current: Mapping[str, Expectation], key: str) -> Expectation:
    """A value set that is still another table's key goes on following that table. Only the suite can say which."""
    candidates = [current[key]] if key in current else [one for one in current.values() if one.origin == "edited"]
    subject = expectation.type, expectation.columns
    if not (known := next((one for one in candidates if one.values_from and (one.type, one.columns) == subject), None)):
        return expectation
    kwargs = {name: value for name, value in expectation.kwargs.items() if name not in VALUE_SETS}
    return expectation.replace(kwargs=kwargs, values_from=known.values_from)


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
