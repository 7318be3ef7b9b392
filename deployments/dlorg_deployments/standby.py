"""A process that has loaded the pipeline and waits for one flow run. Prefect's runner would load it only then."""

import gc
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.flow_engine import run_flow
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Crashed, Pending

from dlorg.records.runs import Request
from dlorg_deployments.foreground import preload
from dlorg_flows.reorganize import reorganize

STOP_TIMEOUT_S = 30


class Standby:
    def __init__(self, request: Request) -> None:
        settings = get_current_settings().to_environment_variables(exclude_unset=True, include_secrets=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, request.model_dump_json()],
            env=os.environ | settings,
            stdin=subprocess.PIPE,  # it ends when this closes, however we end
            bufsize=0,
            start_new_session=True,  # on Ctrl-C we stop it, and record why
        )

    def execute(self, deployment: UUID, stopping: threading.Event) -> None:
        """Make a flow run of the deployment, and see it to a final state, as the runner does for scheduled ones."""
        assert self._process.stdin
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):  # it was deleted in the UI
            run = client.create_flow_run_from_deployment(deployment, state=Pending(), tags=["file-event"]).id
            with suppress(BrokenPipeError):
                self._process.stdin.write(f"{run}\n".encode())
            is_cancelled = False
            while not is_cancelled and not self._ends_within(1):
                is_cancelled = stopping.is_set() or _state(client, run).type in ("CANCELLING", "CANCELLED")
            self.stop()
            if is_cancelled and not _state(client, run).is_completed():
                client.set_flow_run_state(run, Cancelled(), force=True)
            elif not _state(client, run).is_final():
                message = f"Its process ended with status {self._process.returncode}."
                client.set_flow_run_state(run, Crashed(message=message), force=True)

    def stop(self) -> None:
        assert self._process.stdin
        self._process.terminate()
        if not self._ends_within(STOP_TIMEOUT_S):
            self._process.kill()
            self._process.wait()
        self._process.stdin.close()

    def _ends_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None


def _state(client: SyncPrefectClient, run: UUID) -> State:
    return client.read_flow_run(run).state or Pending()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    gc.set_threshold(50_000)
    preload(Request.model_validate_json(sys.argv[1]))
    gc.freeze()
    if run := sys.stdin.readline().strip():
        threading.Thread(target=_end_with_parent, daemon=True).start()
        with get_client(sync_client=True) as client:
            flow_run = client.read_flow_run(UUID(run))
        run_flow(reorganize, flow_run=flow_run, return_type="state")


if __name__ == "__main__":
    main()
