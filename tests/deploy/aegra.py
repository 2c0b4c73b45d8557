"""Real Aegra instances on a throwaway PostgreSQL and Redis."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from tests.support.postgres import find_programs
from tests.support.server import ROOT, Server, clean_environment, free_port

PYTHON = ROOT / ".venv-aegra" / "bin" / "python"
# By default Aegra takes up to 45 seconds to hand a dead instance's runs to another.
QUICK_TAKEOVER = {
    "LEASE_DURATION_SECONDS": 6,
    "HEARTBEAT_INTERVAL_SECONDS": 1,
    "REAPER_INTERVAL_SECONDS": 1,
    "STUCK_PENDING_THRESHOLD_SECONDS": 6,
}


def what_is_missing():
    needed = {
        "Aegra is not installed: run `npm run setup -- --aegra`": PYTHON.exists(),
        "Redis is not installed: redis-server was not found": shutil.which("redis-server"),
        "PostgreSQL is not installed: initdb was not found": find_programs(),
    }
    return next((reason for reason, found in needed.items() if not found), None)


@contextmanager
def running_redis():
    port = free_port()
    command = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, env=clean_environment(), stdout=subprocess.DEVNULL) as process:
        try:
            yield f"redis://127.0.0.1:{port}"
        finally:
            process.terminate()


class Instance(Server):
    def command(self):
        return [PYTHON, "-m", "signoff", "aegra", "--port", str(self.port)]


@contextmanager
def two_instances(folder, ledger_url, **options):
    """Both start at once, so that they race to make the tables."""
    with running_redis() as redis_url, ExitStack() as running:
        shared = {"SIGNOFF_LEDGER_URL": ledger_url, "REDIS_URL": redis_url, "SIGNOFF_HOME": folder / "home"}
        instances = [Instance(folder / name, **shared | QUICK_TAKEOVER | options) for name in "ab"]
        for instance in instances:
            running.callback(lambda instance=instance: instance.process and instance.kill())
        with ThreadPoolExecutor() as pool:
            yield list(pool.map(Instance.start, instances))
