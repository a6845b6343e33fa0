"""Runs a command, then prints its exit status and costs as a last line of JSON.

    python -I -S launch.py keep|discard COMMAND...

The first argument says what becomes of the command's own output. A child's peak RSS starts at
its parent's, so this stays a tiny process of its own (about 10 MB).
"""

import json
import os
import sys
import time


def main() -> None:
    output, *command = sys.argv[1:]
    redirect = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)] if output == "discard" else []
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ, file_actions=redirect)
    _, status, usage = os.wait4(child, 0)
    trial = {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_rss_bytes": usage.ru_maxrss * 1024,
    }
    print("\n" + json.dumps({"status": os.waitstatus_to_exitcode(status), "trial": trial}))


if __name__ == "__main__":
    main()
