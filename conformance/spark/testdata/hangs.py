"""Names the JVM, the driver, the worker daemon and a busy worker, and never ends."""

import os
import threading
import time
from pathlib import Path

from pyspark import SparkContext

report = Path("worker").absolute()


def hang(_: int) -> None:
    draft = report.with_suffix(".new")
    draft.write_text(f"{os.getppid()} {os.getpid()}")
    draft.rename(report)
    time.sleep(600)


threading.Thread(
    target=SparkContext().parallelize([1], 1).foreach, args=(hang,), daemon=True
).start()
while not report.exists():
    time.sleep(0.05)
print("pids", os.getppid(), os.getpid(), report.read_text(), flush=True)
time.sleep(600)
