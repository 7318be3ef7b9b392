"""Say what is wrong with a value in plain words. Pydantic's own speak of inputs, tuples and patterns."""

from collections.abc import Mapping
from typing import Any

_BY_TYPE = {
    "extra_forbidden": "there is no such key",
    "missing": "is required",
    "greater_than": "must be greater than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "finite_number": "must be a finite number",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "string_pattern_mismatch": "is not of the expected form",
    "string_too_short": "is too short",
    "string_too_long": "may have {max_length} characters at most",
    "too_short": "needs at least {min_length} of them",
    "too_long": "may have {max_length} entries at most",
    "json_invalid": "is not valid JSON",
    "value_error": "{error}",
    "assertion_error": "{error}",
}
# By the first word of a type such as `int_parsing` or `tuple_type`.
_BY_EXPECTED = {
    "int": "must be a whole number",
    "float": "must be a number",
    "bool": "must be true or false",
    "string": "must be a text, in quotes",
    "path": "must be a path, in quotes",
    **dict.fromkeys(("list", "tuple", "set", "frozen"), "must be a list, in square brackets"),
    **dict.fromkeys(("dict", "model", "mapping"), "must have keys and values"),
}


def explain(mistake: Mapping[str, Any]) -> str:
    """Word one of a `ValidationError`'s errors. The value is never quoted, since it may be a secret."""
    if wording := _BY_TYPE.get(mistake["type"]):
        limits = mistake.get("ctx", {}).items()
        return wording.format_map({name: f"{one:g}" if isinstance(one, float) else one for name, one in limits})
    return _BY_EXPECTED.get(mistake["type"].partition("_")[0], "is not valid")
