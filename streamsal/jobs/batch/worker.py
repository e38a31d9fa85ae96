"""A batch's worker, run as a program: pickled tasks come in, and progress and outcomes go out."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress

from streamsal.image.opencv import own_process

READY = b"ready\n"


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with open(os.dup(sys.stdout.fileno()), "wb") as answers, suppress(EOFError):
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a codec prints must not get among them.
        sys.stdout.flush()
        answers.write(READY)
        answers.flush()
        own_process()
        from streamsal.jobs.batch.work import perform_task

        def tell(message: object) -> None:
            try:
                pickle.dump(message, answers)
                answers.flush()
            except OSError:  # The batch was killed, and a rerun may be starting on the same file.
                os._exit(1)

        while True:
            tell(perform_task(pickle.load(sys.stdin.buffer), tell, threading.Event()))


if __name__ == "__main__":
    main()
