"""A real one-node Slurm, in namespaces of its own. It ends, with every job, when the block does."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from scripted import wait_until

_PATH = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
_PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip")
_UNSHARE = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge.socket,cred_expire=5
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=1000
PartitionName=main Nodes=localhost Default=YES
"""
# Slurm resolves no name unless the machine has an address besides 127.0.0.1.
_START = """
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
"$1" -c 'import socket; socket.sethostname("localhost")'
munged --foreground --force --key-file=munge.key --socket="$PWD/munge.socket" \
    --pid-file=munge.pid --seed-file=munge.seed &
until [ -S munge.socket ]; do sleep 0.05; done
slurmctld -D &
slurmd -D &
wait
"""


class Cluster:
    def __init__(self, root, init):
        self.root, self._init = root, init

    def command(self, *arguments):
        """This command line, run where the cluster can be reached."""
        inside = ["nsenter", f"--target={self._init}", "--net", "--uts", "--pid", "--mount"]
        return [*inside, "env", f"SLURM_CONF={self.root}/slurm.conf", *map(str, arguments)]

    def run(self, *arguments):
        options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
        return subprocess.run(self.command(*arguments), timeout=600, **options)

    def queue(self):
        return self.run("squeue", "--noheader", "--format=%A").stdout.split()


@contextmanager
def private_cluster():
    if os.geteuid():
        pytest.skip("Slurm's daemons are started only as root")
    if missing := [name for name in _PROGRAMS if not shutil.which(name, path=_PATH)]:
        pytest.skip(f"needs Slurm (.ci/slurm): there is no {missing[0]}")
    if subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs namespaces")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name:
        root = Path(name)
        (root / "slurm.conf").write_text(_CONF.format(root=root))
        (root / "munge.key").touch(0o600)
        (root / "munge.key").write_bytes(os.urandom(64))
        env = {"PATH": _PATH, "SLURM_CONF": str(root / "slurm.conf")}
        start = [*_UNSHARE, "sh", "-c", _START, "sh", sys.executable]
        with (
            (root / "log").open("w") as log,
            subprocess.Popen(start, cwd=root, env=env, stdout=log, stderr=log) as process,
        ):
            try:
                yield _once_ready(root, process)
            finally:
                process.kill()


def _once_ready(root, process):
    def started():
        assert process.poll() is None, (root / "log").read_text()
        return (root / "munge.socket").exists()

    wait_until(started)
    init = subprocess.check_output(["pgrep", "-P", str(process.pid)], text=True).strip()
    cluster = Cluster(root, init)
    wait_until(lambda: cluster.run("sinfo", "--noheader", "--format=%T").stdout.strip() == "idle")
    return cluster
