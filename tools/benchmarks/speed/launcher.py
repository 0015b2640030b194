"""launcher.py REPORT COMMAND...: runs the command, and writes its CPU seconds and peak kilobytes.

Linux counts a parent's memory towards its child's peak, so the parent has to be as small as this.
"""

import os
import sys

if __name__ == "__main__":
    report, *words = sys.argv[1:]
    _, status, usage = os.wait4(os.posix_spawn(words[0], words, os.environ), 0)
    os.write(os.open(report, os.O_WRONLY), f"{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}".encode())
    sys.exit(os.waitstatus_to_exitcode(status))
