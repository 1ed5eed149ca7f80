"""Plays perfbot's side of the protocol against a real child process."""

import json
import os
import socket
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
PATIENCE = 60  # Seconds.


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PERFBOT_")}
    return inherited | {key: str(value) for key, value in variables.items()}


def run_by_hand(command, **variables):
    env = environment(**variables)
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE)


class Program:
    def __init__(self, test, command, **variables):
        with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"{folder}/turns")
            listener.listen()
            listener.settimeout(PATIENCE)
            env = environment(PERFBOT_TURNS=f"{folder}/turns", **variables)
            self.process = subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)
            test.addCleanup(self.process.stderr.close)
            test.addCleanup(self.process.wait)
            test.addCleanup(self.process.kill)
            connection, _ = listener.accept()
        with connection:
            connection.settimeout(PATIENCE)
            self._stream = connection.makefile("rw")
        test.addCleanup(self._stream.close)
        self.hello = self._receive()

    def _receive(self):
        return json.loads(self._stream.readline())

    def send(self, case, calls=1, **more):
        print(json.dumps({"case": case, "calls": calls, **more}), file=self._stream, flush=True)

    def take(self, case, calls=1, **more):
        self.send(case, calls, **more)
        return self._receive()

    def hang_up(self):
        """Returns the exit status and what was written to standard error."""
        self._stream.close()
        _, log = self.process.communicate(timeout=PATIENCE)
        return self.process.returncode, log
