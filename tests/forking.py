"""Commands as forks of one process that has imported the libraries, which spares each seconds.

A fork has its own memory, working folder and output, and so have its jobs, as in a real run.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from trigamma.execution import launcher

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["tests.preloaded"])


class Command:
    """`python -m MODULE ARGUMENTS`, started in a folder."""

    def __init__(self, module, arguments, folder):
        self._words = [module, *map(str, arguments)]
        self._output = tempfile.TemporaryDirectory()
        given = self._words, folder, dict(os.environ), self._output.name
        self.process = CONTEXT.Process(target=_run, args=given)
        self.process.start()

    def wait(self):
        """As `subprocess.run` would give it."""
        self.process.join()
        with self._output as folder:
            texts = [Path(folder, stream).read_text("utf-8") for stream in "12"]
        return subprocess.CompletedProcess(self._words, self.process.exitcode, *texts)


def _run(words, folder, environment, output):
    for stream in (1, 2):
        os.dup2(os.open(f"{output}/{stream}", os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    os.environ.clear()
    os.environ.update(environment)
    # Or a job would record them as modules of the user's.
    for name in [name for name in sys.modules if name.startswith(("tests", "__mp_main__"))]:
        del sys.modules[name]
    gc.freeze()
    _fork_launcher()
    sys.argv = words
    runpy.run_module(words[0], run_name="__main__")


def _fork_launcher():
    """In place of the one that a run would start, and that would import torch again."""
    launcher.start = lambda _: None
    reading, writing = os.pipe()
    with launcher.listen() as listener:
        if os.fork() == 0:
            os.setpgid(0, 0)
            os.close(writing)
            sys.stdin = os.fdopen(reading)
            launcher.serve(listener, [])
