"""PostgreSQL and MariaDB servers of the tests' own, on loopback."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

PASSWORD = "Zq7x/marker@pass#word"  # of the user `reader`; it may turn up nowhere
READER = "reader"


def program(name, *folders):
    if found := shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]])):
        return found
    missing = pytest.fail if os.environ.get("DLORG_TEST_NO_SKIPS") else pytest.skip
    return missing(f"{name} is not installed; .ci/run shows how to install the database servers")


class Server:
    """Neither server runs as root, and pytest's folders are closed to other users."""

    def __init__(self):
        self.find_programs()
        self.folder, self.process = Path(tempfile.mkdtemp(prefix="dlorg-database-")), None
        self.user = {"user": "nobody", "group": pwd.getpwnam("nobody").pw_gid} if os.geteuid() == 0 else {}
        if self.user:
            shutil.chown(self.folder, **self.user)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]

    def __enter__(self):
        subprocess.run(self.initializing(), check=True, capture_output=True, cwd=self.folder, **self.user)
        self.start()
        self.execute(None, *self.preparations)
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.serving(), stdout=log, stderr=log, cwd=self.folder, **self.user)
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.connect(None).close()
            except Exception:
                assert self.process.poll() is None and time.monotonic() < deadline, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self):
        self.process.send_signal(self.stopping)
        self.process.wait()

    def execute(self, database, *statements):
        """Run statements as the administrator, and return the last one's rows."""
        with closing(self.connect(database)) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
                rows = cursor.fetchall() if cursor.description else []
        return rows

    def url(self, database):
        return f"{self.engine}://{READER}@127.0.0.1:{self.port}/{database}"


class PostgreSql(Server):
    engine, stopping = "postgresql", signal.SIGINT
    preparations = (f"create user {READER} password '{PASSWORD}'",)

    def find_programs(self):
        self.programs = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent

    def initializing(self):
        (rules := self.folder / "hba.conf").write_text(
            "host all,replication admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        rules.chmod(0o644)
        return [self.programs / "initdb", "-D", "data", "-U", "admin", "-E", "UTF8", "--no-locale", "--no-sync"]

    def serving(self):
        settings = [f"hba_file={self.folder}/hba.conf", "autovacuum=off", "fsync=off", "shared_buffers=16MB"]
        settings += ["timezone=Asia/Tokyo", "datestyle=German", "extra_float_digits=-3"]  # none may show in the values
        place = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.programs / "postgres", *place, *(f"--{setting}" for setting in settings)]

    def connect(self, database):
        import psycopg

        place = {"host": "127.0.0.1", "hostaddr": "127.0.0.1", "port": self.port, "dbname": database or "postgres"}
        return psycopg.connect(user="admin", autocommit=True, **place)

    def create(self, database):
        """Make a database in which the reader may read whatever is created, and return its first schema."""
        self.execute(None, f"create database {database}")
        grant = f"alter default privileges grant {{}} to {READER}"
        self.execute(database, grant.format("select on tables"), grant.format("usage on schemas"))
        return "public"


class Standby(PostgreSql):
    preparations = ("select 1",)

    def __init__(self, primary):
        super().__init__()
        self.primary = primary

    def initializing(self):
        shutil.copy(self.primary.folder / "hba.conf", self.folder)
        origin = ["-h", "127.0.0.1", "-p", str(self.primary.port), "-U", "admin"]
        return [self.programs / "pg_basebackup", *origin, "-D", "data", "-R", "--checkpoint=fast", "--no-sync"]


class MariaDb(Server):
    engine, stopping = "mysql", signal.SIGTERM
    preparations = (f"create user {READER}@'127.0.0.1' identified by '{PASSWORD}'",)

    def find_programs(self):
        self.server, self.installer = program("mariadbd", "/usr/sbin"), program("mariadb-install-db")

    def initializing(self):
        return [self.installer, *self._options(), "--auth-root-authentication-method=normal", "--skip-test-db"]

    def serving(self):
        place = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"]
        habits = ["--default-time-zone=+09:00", "--transaction-isolation=READ-COMMITTED"]  # neither may show
        return [self.server, *self._options(), *place, *habits, "--innodb-flush-log-at-trx-commit=0"]

    def _options(self):
        return ["--no-defaults", f"--datadir={self.folder}/data", "--skip-name-resolve", "--innodb-log-file-size=8M"]

    def connect(self, database):
        import mysql.connector

        place = {"host": "127.0.0.1", "port": self.port, "database": database or ""}
        return mysql.connector.connect(
            user="root", autocommit=True, charset="utf8mb4", collation="utf8mb4_general_ci", **place
        )

    def create(self, database):
        grant = f"grant select, show view on {database}.* to {READER}@'127.0.0.1'"
        self.execute(None, f"create database {database} character set utf8mb4", grant)
        return database
