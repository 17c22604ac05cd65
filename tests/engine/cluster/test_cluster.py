"""A real scheduler with two worker processes, on this machine's loopback address."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rounds_plugin import COMMAND, set_up, wait_for_jobs

import snellen

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys, distributed
from snellen.engine.cluster import remote

# As on a machine that shares no disk: no file is found in place, so every one must be sent.
real = remote.lacking_files
remote.lacking_files = lambda name, files, shared: real(name, files, [])

async def main():
    async with distributed.Worker(sys.argv[1], nthreads=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()

asyncio.run(main())
"""


@pytest.fixture
def cluster(install, tmp_path):
    """Starts workers, each in a folder of its own. Returns the scheduler's address and the new worker."""
    set_up(install, tmp_path, pause=0.1)
    workers = []
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(**settings) as scheduler:

        def start(count, **environment):
            for _ in range(count):
                home = tmp_path / f"worker-{len(workers)}"
                home.mkdir()
                command = [sys.executable, "-c", WORKER, scheduler.scheduler_address]
                settings = os.environ | {"TMPDIR": str(home)} | environment
                workers.append(subprocess.Popen(command, cwd=home, env=settings, stderr=subprocess.DEVNULL))
            scheduler.wait_for_workers(len(workers), timeout=120)
            return scheduler.scheduler_address, workers[-1]

        try:
            yield start
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_the_numbers_equal_a_local_runs_even_if_a_worker_is_killed(cluster, cli, tmp_path):
    address, victim = cluster(2)
    command = [sys.executable, "-m", "snellen", *COMMAND, "--scheduler", address, "--out", "remote"]
    run = subprocess.Popen(command, cwd=tmp_path)
    wait_for_jobs(run, tmp_path / "remote", 6)
    copies = [
        path
        for path in tmp_path.glob("worker-*/snellen-*/files/**/*")
        if path.is_file() and not path.is_symlink()
    ]
    victim.kill()
    assert run.wait(timeout=200) == 0 and cli(*COMMAND, "--out", "local").returncode == 0
    assert (
        [path.name for path in copies].count("a.png")
        == [path.name for path in copies].count("neighbour.py")
        == 2
    )
    assert (
        snellen.Datasheet.read(tmp_path / "remote").measurements
        == snellen.Datasheet.read(tmp_path / "local").measurements
    )


def test_a_worker_with_a_missing_or_different_plugin_is_refused_before_the_run(cluster, cli, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    own = os.pathsep.join(
        path for path in os.environ["PYTHONPATH"].split(os.pathsep) if path != str(tmp_path / "site")
    )
    address, _ = cluster(1, PYTHONPATH=os.pathsep.join(filter(None, [str(other), own])))
    missing = cli(*COMMAND, "--scheduler", address)
    assert missing.returncode == 2 and "No module named 'steps'" in missing.stderr
    (other / "steps.py").write_text((tmp_path / "site/steps.py").read_text() + "# edited")
    different = cli(*COMMAND, "--scheduler", address)
    assert different.returncode == 2 and "different code for steps" in different.stderr


def test_the_workers_versions_are_recorded_and_the_finished_run_still_resumes(cluster, cli, tmp_path):
    with (tmp_path / "mine.py").open("a") as file:
        file.write("\nimport lens\n")
    (tmp_path / "site/lens.py").write_text("import os\n__version__ = os.environ.get('LENS', '1.0')")
    address, _ = cluster(1, LENS="2.5")
    command = [*COMMAND, "--scheduler", address, "--out", "remote"]
    assert cli(*command).returncode == 0
    versions = snellen.Datasheet.read(tmp_path / "remote").provenance.versions
    assert (versions["lens"], versions["lens on the client"]) == ("2.5", "1.0")
    assert cli(*command, "--resume").returncode == 0


@pytest.mark.skipif(
    not (shutil.which("openssl") and shutil.which("bash")), reason="it needs openssl and bash"
)
def test_the_manuals_batch_script_runs_under_tls_and_keeps_out_a_client_without_its_key(install, tmp_path):
    set_up(install, tmp_path, pause=0)
    page = (Path(__file__).parents[3] / "docs/long-runs.md").read_text(encoding="utf-8")
    script = page.partition("#!/bin/bash\n")[2].partition("```")[0]
    run = f'"{sys.executable}" -m snellen {shlex.join(COMMAND)} "${{@: -2}}"'
    stand_ins = f"""
        dask() {{ exec "{sys.executable}" -m dask "$@" --host 127.0.0.1 2>/dev/null; }}
        srun() {{ "$@"; }}
        sleep() {{ for _ in $(seq 600); do [ -s "$keys/scheduler.json" ] || command sleep 0.1; done; }}
        snellen() {{ (unset ${{!DASK_@}}; {run} 2>stranger.txt); {run} --out remote; }}
    """
    environment = os.environ | {"HOME": str(tmp_path)}
    assert subprocess.run(["bash", "-c", stand_ins + script], cwd=tmp_path, env=environment).returncode == 0
    assert snellen.Datasheet.read(tmp_path / "remote").measurements
    refusal = (tmp_path / "stranger.txt").read_text(encoding="utf-8")
    assert "needs certificates" in refusal and "Traceback" not in refusal
    assert not list(tmp_path.glob("*/key"))
