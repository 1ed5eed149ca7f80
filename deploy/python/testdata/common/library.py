"""The code under test. Its clock is simulated, so no result depends on the machine."""

import hashlib
import threading

PAUSE_SECONDS = 0.0

_now = 0.0
_call_count = 0


def read_clock():
    return _now


def spend(nanoseconds):
    global _now
    _now += nanoseconds / 1e9
    return nanoseconds


def spend_with_rare_pause():
    global _call_count
    _call_count += 1
    spend(400 + (PAUSE_SECONDS * 1e9 if _call_count % 5000 == 0 else 0))


def hash_in_thread():
    thread = threading.Thread(target=hashlib.sha256, args=(bytes(1 << 20),))
    thread.start()
    thread.join()
    spend(2_000_000)
