"""Tries hwad on a real Slurm node, which this script starts on the loopback address and stops again.

python -m benchmarks.slurm                every trial; some minutes
python -m benchmarks.slurm cores queued   those trials

It needs root, two cores, and Debian's slurm-wlm and munge. Use a spare machine whose own name stands for 127.0.0.1.
"""

import ipaddress
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest import mock

from sklearn.naive_bayes import GaussianNB

ROOT = Path(__file__).parents[1]
SWEEP = "-m dataset=clinic_synthetic model=gnb model._target_=benchmarks.slurm.Paced"
SLURM = "hydra/launcher=slurm hydra.launcher.mem_gb=1"
ONE_CORE = f"{SLURM} hydra.launcher.cpus_per_task=1"
SETTINGS = """
ClusterName=trial
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MpiDefault=none
MailProg=/bin/true
MaxArraySize=3
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=trial Nodes=ALL Default=YES State=UP
"""


class Paced(GaussianNB):
    """Each fit notes its process and cores, and takes as many seconds as a file named for its seed says."""

    def __init__(self, random_state=None):
        super().__init__()
        self.random_state = random_state

    def fit(self, X, y):
        with open(f"fits{self.random_state}", "a") as file:
            print(os.getpid(), len(os.sched_getaffinity(0)), os.environ.get("SLURM_JOB_ID"), file=file)
        if (pace := Path(f"pace{self.random_state}")).exists():
            time.sleep(float(pace.read_text()))
        return super().fit(X, y)


def shell(command: str) -> str:
    return subprocess.run(shlex.split(command), capture_output=True, text=True).stdout.strip()


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


@contextmanager
def daemon(command: str, log: Path) -> Iterator[None]:
    with log.open("w") as file, subprocess.Popen(shlex.split(command), stdout=file, stderr=file) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def cluster(folder: Path) -> Iterator[None]:
    host = socket.gethostname()
    assert ipaddress.ip_address(socket.gethostbyname(host)).is_loopback, "The daemons listen at this machine's name."
    (folder / "slurm.conf").write_text(SETTINGS.format(host=host, folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    (key := folder / "munge.key").write_bytes(secrets.token_bytes(128))
    key.chmod(0o600)
    files = " ".join(f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
    with ExitStack() as running:
        running.enter_context(daemon(f"munged -F -f --socket={folder}/munge.socket {files}", folder / "munged.log"))
        wait_for((folder / "munge.socket").exists)
        for name in ("slurmctld", "slurmd"):
            running.enter_context(daemon(f"{name} -D", folder / f"{name}.log"))
        wait_for(lambda: shell("sinfo -h -o %T") == "idle")
        try:
            yield
        finally:
            shell("scancel --partition=trial")
            wait_for(lambda: not shell("squeue -h"))


def start(command: str) -> subprocess.Popen:
    """What it says on the way goes to the file `said`."""
    with open("said", "w") as said:
        arguments = [sys.executable, ROOT / "run.py", *shlex.split(command)]
        return subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=said)


def ended(process: subprocess.Popen, code: int) -> str:
    process.wait(600)
    print(said := Path("said").read_text(), flush=True)
    assert process.returncode == code
    return said


def fits(seed: int) -> list[list[str]]:
    path = Path(f"fits{seed}")
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def stop_pacing() -> None:
    for path in Path().glob("pace*"):
        path.unlink()


def check_predictions(seeds: str) -> None:
    stop_pacing()
    ended(start(f"{SWEEP} seed={seeds} hydra.sweep.dir=local"), 0)
    on_slurm, local = (
        {path.parent.name: path.read_bytes() for path in Path(name).glob("*/predictions.csv")}
        for name in ("s", "local")
    )
    assert on_slurm == local != {}


def killed() -> None:
    """Seven tasks in three arrays, of which one is cancelled and one loses a worker."""
    for seed in (4, 7):
        Path(f"pace{seed}").write_text("200")
    running = start(f"{SWEEP} seed=1..14 {ONE_CORE} jobs_per_task=2 hydra.sweep.dir=s")
    wait_for(lambda: fits(4))
    shell(f"scancel {shell(f'squeue -h -r -o %i -j {fits(4)[0][2]}').split()[0]}")
    wait_for(lambda: fits(7))
    os.kill(int(fits(7)[0][0]), signal.SIGKILL)
    said = ended(running, 1)
    assert all(each in said for each in ("as 7 Slurm tasks", "was cancelled", "2 of 14 jobs failed"))
    assert Path("s/report.html").exists()
    stop_pacing()
    ended(start("resume s"), 0)
    check_predictions("1..14")


def timeout() -> None:
    Path("pace2").write_text("8")
    limit = "hydra.launcher.timeout_min=1 jobs_per_task=1"
    said = ended(start(f"{SWEEP} seed=1..3 {ONE_CORE} {limit} hydra.sweep.dir=s"), 1)
    assert all(each in said for each in ("time limit", "1 of 3 jobs failed"))
    stop_pacing()
    before = len(fits(2))
    ended(start("resume s"), 0)
    print(f"The job made {len(fits(2)) - before} of its {len(fits(1))} fits after the time limit.")
    assert len(fits(2)) - before < len(fits(1))
    check_predictions("1..3")


def requeued() -> None:
    Path("pace1").write_text("6")
    limit = "hydra.launcher.timeout_min=2 hydra.launcher.signal_delay_s=30 hydra.launcher.max_num_timeout=2"
    running = start(f"{SWEEP} seed=1 {ONE_CORE} {limit} hydra.sweep.dir=s")
    wait_for(lambda: fits(1) and shell("squeue -h -o %T") == "PENDING")
    stop_pacing()
    shell(f"scontrol update JobId={fits(1)[0][2]} StartTime=now")  # Slurm would hold it for two minutes.
    ended(running, 0)
    check_predictions("1")


def queued() -> None:
    """The submitting process is lost while all tasks wait, and one of them is cancelled."""
    shell("scontrol update PartitionName=trial State=DOWN")
    running = start(f"{SWEEP} seed=1..4 {ONE_CORE} jobs_per_task=1 hydra.sweep.dir=s")
    wait_for(lambda: "Submitted" in Path("said").read_text())
    running.kill()
    running.wait()
    shell(f"scancel {shell('squeue -h -r -o %i').split()[0]}")
    running = start("resume s")
    wait_for(lambda: "Submitted" in Path("said").read_text())
    assert len(shell("squeue -h -r").splitlines()) == 4
    shell("scontrol update PartitionName=trial State=UP")
    assert "Submitted 1 job " in ended(running, 0)
    assert len({len(fits(seed)) for seed in range(1, 5)}) == 1
    check_predictions("1..4")


def cores() -> None:
    Path("pace1").write_text("0.2")
    # As in a shell that itself runs on one of a cluster's cores.
    with mock.patch.dict(os.environ, SLURM_CPU_BIND="quiet,mask_cpu:0x1", SLURM_CPUS_PER_TASK="1"):
        said = ended(start(f"{SWEEP} seed=1..3 {SLURM} hydra.launcher.cpus_per_task=2 hydra.sweep.dir=s"), 0)
    assert "3 jobs as 1 Slurm task" in said
    # Two workers share four folds, and two more share the fits of the fifth.
    print(f"The job's fits ran in {(processes := len({process for process, _, _ in fits(1)}))} processes.")
    assert processes >= 2
    assert {count for _, count, _ in fits(1)} == {"2"}
    check_predictions("1..3")


def refused() -> None:
    said = ended(start(f"{SWEEP} seed=1,2 {ONE_CORE} hydra.launcher.partition=none hydra.sweep.dir=s"), 1)
    assert "Slurm refused" in said
    ended(start("resume s hydra.launcher.partition=trial"), 0)
    check_predictions("1,2")


def main() -> None:
    trials = {each.__name__: each for each in (cores, killed, queued, refused, timeout, requeued)}
    os.environ["PYTHONPATH"] = str(ROOT)
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)):
        for name in sys.argv[1:] or trials:
            (own := Path(folder, name)).mkdir()
            with chdir(own):
                trials[name]()
            print(f"{name}: passed\n", flush=True)


if __name__ == "__main__":
    main()
