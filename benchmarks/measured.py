"""Runs a command, and writes its exit status, CPU seconds, wall seconds and peak megabytes to a file.

python -S measured.py FILE COMMAND...

A process's peak memory starts at that of its parent, so the parent has to be as small as this.
"""

import os
import sys
import time

if __name__ == "__main__":
    _, file, *command = sys.argv
    started = time.monotonic()
    _, ended, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    cost = usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024
    with open(file, "w") as report:
        print(os.waitstatus_to_exitcode(ended), *cost, file=report)
