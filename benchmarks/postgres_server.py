"""A throwaway PostgreSQL server on loopback, for the tests and the benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

_databases = count()


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[4]))
    found = debian[-1] if debian else shutil.which("initdb")
    return found and Path(found).resolve().parent


class Server:
    """PostgreSQL will not run as root, so under root it runs as `nobody`."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="camayoc-pg-", dir="/var/tmp"))
        self.data = self.folder / "data"
        self._as = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    @staticmethod
    def is_installed():
        return bool(_programs())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "-D", self.data, "-m", "immediate", "stop", check=False)
        shutil.rmtree(self.folder, ignore_errors=True)

    def create(self):
        self._run(
            "initdb", "-D", self.data, "-U", "camayoc", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )
        return self

    def follow(self, primary):
        where = ("-h", "127.0.0.1", "-p", primary.port, "-U", "camayoc")
        self._run("pg_basebackup", *where, "-D", self.data, "-R", "-c", "fast", "--no-sync")
        return self

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories={self.folder}"
        self._run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-o", options, "-w", "start")
        return self

    def promote(self):
        self._run("pg_ctl", "-D", self.data, "-w", "promote")

    def kill(self):
        """SIGKILL this server, and every process that it started."""
        postmaster = int((self.data / "postmaster.pid").read_text().split()[0])
        os.kill(postmaster, signal.SIGSTOP)
        children = Path(f"/proc/{postmaster}/task/{postmaster}/children")
        for process in [*map(int, children.read_text().split() if children.exists() else ()), postmaster]:
            os.kill(process, signal.SIGKILL)

    def url(self, database="postgres"):
        return f"postgresql://camayoc@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        name = f"store{next(_databases)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)

    def emptied_database(self):
        """The default database with no ledger and no other session. That is far quicker than a new one."""
        others = "FROM pg_stat_activity WHERE application_name = 'camayoc'"
        self.sql(f"SELECT pg_terminate_backend(pid) {others}; DROP SCHEMA IF EXISTS camayoc CASCADE")
        return self.url()

    def _run(self, program, *arguments, check=True):
        command = [_programs() / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self._as)
        if check and done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")
