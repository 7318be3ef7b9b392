"""Names for flow runs and events that say what they are about."""

import re
from collections.abc import Mapping
from typing import cast

from prefect import runtime


def run_name(verbs: Mapping[str, str]) -> str:
    """Return the verb for the run's mode, then the lake's last folder; or the name that somebody typed for the run."""
    name, parameters = runtime.flow_run.name, runtime.flow_run.parameters
    if name and not _is_generated(name):
        return name
    return f"{verbs[parameters.get('mode', 'update')]} {lake_name(parameters.get('lake', ''))}"


def lake_name(lake: str) -> str:
    """Return the lake's last folder, with only characters that Prefect allows in every kind of name."""
    return re.sub(r"[^\w-]+", "-", lake.rstrip("/").rpartition("/")[2]).strip("-") or "lake"


def lake_resource(lake: str) -> str:
    """Return the resource id of events that concern one lake."""
    return f"dlorg.lake.{lake}"


def _is_generated(name: str) -> bool:
    """Prefect keeps no record of who named a run, but its own names are an adjective and an animal from coolname."""
    from coolname.data import config

    words = {word for entry in cast(dict[str, dict], config).values() for word in entry.get("words", ())}
    return name.count("-") == 1 and set(name.split("-")) <= words
