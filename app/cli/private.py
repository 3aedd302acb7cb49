"""The service behind `Client.local()`, which ends when the program that started it does.

It takes that program's process id, a listening socket's descriptor, and a folder to remove.
"""

import os
import shutil
import signal
import sys
import threading
import time

_INTERVAL_S = 0.2


def main() -> None:
    parent, descriptor, folder = sys.argv[1:]
    threading.Thread(target=_end_with, args=(int(parent), folder), daemon=True).start()
    from app.cli import serve

    serve.on_socket(int(descriptor))


def _end_with(parent: int, folder: str) -> None:
    """A pipe would not do, since the parent's forks would keep it open."""
    while os.getppid() == parent:
        time.sleep(_INTERVAL_S)
    shutil.rmtree(folder, ignore_errors=True)
    # The group has the fork server too, which may be compiling.
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
