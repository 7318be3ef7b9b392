"""A view's definition, as far as a reader may see it. Its SQL names other tables, and may quote people's values."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from dlorg.records.datasets import Dataset
from dlorg.records.tables import DEFINITION

# Quoted names, then strings and long numbers. Only MySQL's strings have backslash escapes.
_TOKENS = {
    "postgresql": re.compile(r"""(?P<name>"[^"]*")|'(?:[^']|'')*+'?|\b\d{6,}\b"""),
    "mysql": re.compile(r"""(?P<name>`[^`]*`)|'(?:[^'\\]|\\.|'')*+'?|\b\d{6,}\b""", re.DOTALL),
}


def with_open_definition(dataset: Dataset, hidden_paths: Iterable[str], sees_personal: bool) -> Dataset:
    """Drop a definition that names a hidden table of the same source, and blank its values for a masked reader."""
    facts = dict(dataset.table.facts)
    text = facts.pop(DEFINITION)
    names = (unquote(path.rpartition("/")[2]) for path in hidden_paths if path.startswith(f"/{dataset.origin}/"))
    if not any(_mentions(text, name) for name in names):
        tokens = _TOKENS.get(dataset.table.format, _TOKENS["postgresql"])
        facts[DEFINITION] = text if sees_personal else tokens.sub(lambda token: token["name"] or "'…'", text)
    return dataset.replace(table=dataset.table.replace(facts=facts))


def _mentions(text: str, name: str) -> bool:
    """Quotes are left out on both sides, since SQL doubles those inside a name."""
    spelt = r"[\"`]+".join(map(re.escape, re.split(r"[\"`]+", name)))
    return bool(re.search(rf"(?<!\w){spelt}(?!\w)", text, re.IGNORECASE))
