"""Stand-ins for Slurm's commands. The tasks run in forks of the test's process while hwad pauses between questions."""

import multiprocessing
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from submitit.core.submission import process_job

COMMANDS = {
    "srun": "exit 1",
    "scontrol": "echo 'MaxArraySize            = 2'",
    "sbatch": """
        number=$(( $(ls scripts | wc -l) + 1 ))
        [ -e refuse$number ] && { echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1; }
        cp "$1" scripts/$number && echo "Submitted batch job $number"
    """,
    "squeue": """
        [ -e silent ] && { echo 'Unable to contact slurm controller' >&2; exit 1; }
        cat queue
    """,
}


@dataclass
class Task:
    slurm_id: str
    script: str
    state: str = "PENDING"

    def option(self, name):
        found = re.search(rf"^#SBATCH --{name}=(.*)$", self.script, re.MULTILINE)
        return found and found[1]

    def _run(self):
        array, _, index = self.slurm_id.partition("_")
        os.environ.update(SUBMITIT_EXECUTOR="slurm", SLURM_JOB_ID=array, SLURM_CPUS_PER_TASK="1")
        os.environ.update({"SLURM_ARRAY_JOB_ID": array, "SLURM_ARRAY_TASK_ID": index} if index else {})
        process_job(Path(self.option("output")).parents[1] / "%j")

    def start(self):
        process = multiprocessing.get_context("fork").Process(target=self._run)
        process.start()
        return process

    def run(self):
        (process := self.start()).join()
        self.state = "FAILED" if process.exitcode else "COMPLETED"

    def cores_of_srun(self):
        """What the script tells srun, when Slurm has granted the cores that it asks for."""
        before_srun = self.script.partition("\nsrun ")[0] + "\necho $SRUN_CPUS_PER_TASK"
        granted = os.environ | {"SLURM_CPUS_PER_TASK": self.option("cpus-per-task")}
        return subprocess.check_output(["bash", "-c", before_srun], env=granted, text=True).strip()


class MockSlurm:
    def __init__(self, folder, monkeypatch):
        self.folder, self.tasks = folder, {}
        # What happens in each of the next pauses. After those, every waiting task runs.
        self.events = []
        (folder / "scripts").mkdir(parents=True)
        (folder / "queue").touch()
        for name, text in COMMANDS.items():
            (folder / name).write_text(f'#!/bin/sh\ncd "{folder}"\n{text}\n')
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr("hwad.sweep.slurm_queue.time", SimpleNamespace(sleep=self.pause, monotonic=time.monotonic))

    def pause(self, _):
        for path in sorted((self.folder / "scripts").iterdir()):
            script = path.read_text()
            last = re.search(r"--array=0-(\d+)", script)
            for name in [f"{path.name}_{index}" for index in range(int(last[1]) + 1)] if last else [path.name]:
                self.tasks.setdefault(name, Task(name, script))
        try:
            self.events.pop(0)() if self.events else self.run_waiting()
        finally:
            self.publish()

    def publish(self):
        known = [task for task in self.tasks.values() if task.state]
        lines = [f"{task.slurm_id} {task.state} {task.option('job-name')}\n" for task in known]
        (self.folder / "queue").write_text("".join(lines))

    def run_waiting(self):
        for task in self.tasks.values():
            if task.state == "PENDING":
                task.run()
