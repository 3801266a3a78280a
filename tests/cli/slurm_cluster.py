"""munged, slurmctld and two slurmd, for a test that has a network namespace to itself."""

import os
import shutil
import socket
import subprocess
import sys
import time

PROGRAMS = ["unshare", "ip", "munged", "slurmctld", "slurmd", "sbatch"]
# The process namespace ends every daemon with the test, however that ends.
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]

# n1 and n2 have a slurmd. n3 is of n1's model and n4 of a third; both are down.
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=DEFAULT CPUs=2 RealMemory=1000
NodeName=n1 NodeAddr=127.0.0.1 Port=17001 Features=alpha,ib
NodeName=n2 NodeAddr=127.0.0.1 Port=17002 Features=beta,ib
NodeName=n3 NodeAddr=127.0.0.1 Port=17003 Features=alpha,ib State=DOWN Reason=repair
NodeName=n4 NodeAddr=127.0.0.1 Port=17004 Features=gamma State=DOWN Reason=repair
PartitionName=main Nodes=n1,n3,n4 Default=YES
PartitionName=other Nodes=n2
"""


def enter_namespaces():
    """Starts this program again inside them, or ends it as skipped."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if os.getpid() == 1:
        return
    missing = [name for name in PROGRAMS if not shutil.which(name)]
    if missing:
        reason = "needs " + ", ".join(missing)
    elif os.geteuid() != 0 or subprocess.run(UNSHARE + ["true"]).returncode != 0:
        reason = "needs root, to make namespaces and to run slurmd"
    else:
        os.execvp("unshare", UNSHARE + [sys.executable, "-B"] + sys.argv)
    if os.environ.get("EVCHECK_NO_SKIPS"):
        sys.exit(reason)
    print("SKIPPED:", reason)
    sys.exit(0)


def wait_until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.2)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def start_cluster(folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # getaddrinfo gives no IPv4 address while the only one is 127.0.0.1.
    subprocess.run(["ip", "address", "add", "192.0.2.1/32", "dev", "lo"], check=True)
    (folder / "state").mkdir()
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # v2 would need systemd
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(host=socket.gethostname().split(".")[0], folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    subprocess.run(["munged", "--force"] + [
        f"--{option}={folder}/munge.{suffix}" for option, suffix in
        [("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("log-file", "log"),
         ("seed-file", "seed")]], check=True)
    for command in (["slurmctld"], ["slurmd", "-N", "n1"], ["slurmd", "-N", "n2"]):
        subprocess.run(command, check=True)
    try:
        wait_until(lambda: slurm("sinfo", "-Nh", "-t", "idle", "-o", "%N %T").split()
                   == ["n1", "idle", "n2", "idle"], "the nodes did not come up")
    except TimeoutError:
        for log in folder.glob("*.log"):
            print(log.read_text())
        raise
