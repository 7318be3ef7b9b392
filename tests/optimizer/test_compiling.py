import os
import subprocess
import sys

KERNEL = """
from dlorg.optimizer.compiling import kernel
from dlorg.optimizer.callee import number

@kernel
def answer():
    return number()
"""
CALLEE = "from dlorg.optimizer.compiling import inner\n@inner\ndef number():\n    return {}\n"
RUN = """
import sys, dlorg.optimizer, numba
dlorg.optimizer.__path__.append(sys.argv[1])
from dlorg.optimizer.caller import answer
print(answer(), len(answer.stats.cache_hits))
"""


def run(folder, number, **environment):
    (folder / "caller.py").write_text(KERNEL)
    (folder / "callee.py").write_text(CALLEE.format(number))
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | environment
    return subprocess.check_output([sys.executable, "-c", RUN, folder], env=environment, text=True).split()


def test_a_cached_kernel_is_used_until_a_callee_changes(tmp_path):
    assert [run(tmp_path, number) for number in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file, so that not even root can make folders in it
    assert run(tmp_path, 1, NUMBA_CACHE_DIR=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1", "0"]
