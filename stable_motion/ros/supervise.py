"""Run a plan's processes without `ros2 launch`."""

import subprocess
import sys
import time

from stable_motion.ros.bringup import Plan, Process
from stable_motion.ros.signals import catch_endings

_GRACE = 5.0  # s that a process has to stop the arm and exit


def supervise(plan: Plan) -> int:
    """Run until a process exits or we are told to end; leave none behind. Returns the exit code."""
    environment = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}"} | plan.environment
    told = catch_endings()

    def run(processes: list[Process]) -> int:
        children: list[subprocess.Popen[bytes]] = []
        try:
            for process in processes:
                module = f"stable_motion.ros.{process.executable}"
                command = [sys.executable, "-m", module, "--ros-args", *process.ros_arguments]
                children.append(subprocess.Popen(command, env=environment))
            while not told:
                for process, child in zip(processes, children, strict=True):
                    if (code := child.poll()) is not None:
                        judges = process.executable in ("preflight", "run_monitor")
                        return abs(code) or int(not judges)
                time.sleep(0.05)
            return 128 + told[0]
        finally:
            _end(children)

    code = run([plan.preflight]) if plan.preflight else 0
    if code:
        return code
    print(plan.notice, flush=True)
    return run(plan.processes)


def _end(children: list["subprocess.Popen[bytes]"]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
