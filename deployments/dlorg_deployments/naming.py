"""What tells one lake's deployments from another's on a shared server."""

import os
from pathlib import Path

from dlorg.records.base import digest
from dlorg.settings import load_settings
from dlorg.sources.folder import locate
from dlorg_flows.names import lake_name, lake_resource


def identify_lake(lake: str, workspace: str | Path) -> dict[str, str]:
    """Return the absolute places, the deployments' suffix and the events' resource. It is a step of `prefect.yaml`."""
    lake, workspace = locate(lake), Path(workspace).expanduser().resolve()
    return {
        "lake": lake,
        "workspace": str(workspace),
        "name": f"{lake_name(lake)}-{digest(workspace)[:6]}",
        "resource": lake_resource(lake or str(workspace)),
    }


def find_settings() -> dict[str, str | None]:
    """Return the file that DLORG_CONFIG names. It is a step of `prefect.yaml`, whose runs start in empty folders."""
    if not (named := os.environ.get("DLORG_CONFIG")):
        return {"config": None}
    load_settings(config := Path(named).expanduser().resolve())  # a mistake is told now, not by the first run
    return {"config": str(config)}
