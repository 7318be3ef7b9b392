"""What all records share."""

import hashlib
from typing import Any, Self

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json


class Record(BaseModel):
    """A frozen value that round-trips through JSON."""

    model_config = ConfigDict(frozen=True)

    def replace(self, **fields: Any) -> Self:
        """Return a copy with some fields replaced."""
        return self.model_copy(update=fields)


def digest(*parts: object) -> str:
    """Return a short key that changes whenever one of the parts, records or plain values, does."""
    return hashlib.sha256(to_json(parts)).hexdigest()[:32]
