import os
import random
import re
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from tests.perfbot_side import HERE, Program, run_by_hand

PRELUDE = """
import gc, os, sys, time
from perfbot_turns import Block, Skip, Suite, repeat
suite = Suite({"gpu": "none", "threads": 2})
def log(*words): print(*words, file=sys.stderr)
def costing(ns, **more): return lambda: Block(lambda n: n * ns / 1e9, self_timed=True, **more)
"""


def command(cases):
    return [sys.executable, "-c", f"{PRELUDE}{textwrap.dedent(cases)}\nsuite.main()"]


class UnderPerfbot(unittest.TestCase):
    def start(self, cases):
        return Program(self, command(cases), PYTHONPATH=HERE)

    def test_hello_lists_cases_and_sets_none_up(self):
        program = self.start("""
            suite.add("größe", lambda: log("set up"), twin="C", calls=50)
            suite.add("C", lambda: log("set up"))
        """)
        self.assertEqual(
            program.hello,
            {
                "protocol": 1,
                "facts": {"gpu": "none", "threads": "2"},
                "cases": [{"name": "größe", "twin": "C", "calls": 50}, {"name": "C"}],
            },
        )
        self.assertEqual(program.hang_up(), (0, ""))

    def test_a_case_is_set_up_once_and_called_as_often_as_asked(self):
        program = self.start("""
            @suite.case("a")
            def a():
                log("set up")
                return Block(repeat(log, "call", 7))
        """)
        for calls in 2, 1:
            self.assertEqual(list(program.take("a", calls)["values"]), ["ns"])
        self.assertEqual(program.hang_up(), (0, "set up\n" + "call 7\n" * 3))

    def test_only_run_is_timed_and_its_time_is_per_call(self):
        program = self.start("""
            now = 0
            time.perf_counter_ns = lambda: now
            def spend(ns):
                global now
                now += ns
            @suite.case("a")
            def a():
                spend(10**9)
                return Block(repeat(spend, 40), lambda: spend(10**6), burst=4, rate="steps/s")
        """)
        self.assertEqual(program.take("a", 10), {"values": {"ns": 40, "steps/s": 25e6}})

    def test_bursts_cover_the_block_and_each_is_drained(self):
        program = self.start('suite.add("a", lambda: Block(log, lambda: log("drain"), burst=7))')
        expected = []
        for calls in [1, 7, 8, *random.Random(1).choices(range(1, 60), k=20)]:
            program.take("a", calls)
            expected += [7] * (calls // 7) + [calls % 7] * (calls % 7 > 0)
        self.assertEqual(program.hang_up()[1], "".join(f"{n}\ndrain\n" for n in expected))

    def test_self_timed_block(self):
        program = self.start('suite.add("a", costing(125))')
        self.assertAlmostEqual(program.take("a", 8)["values"]["ns"], 125)

    def test_counts_come_on_request_without_drains_and_stray_events(self):
        program = self.start("""
            total, strays = 0, [0, 0, 0, 0, 50]
            def add(n):
                global total
                total += n
            def run(calls): add(3 * calls + (strays.pop(0) if strays else 0))
            counters = {"reads/op": lambda: total}
            suite.add("a", lambda: Block(run, lambda: add(99), counters=counters))
        """)
        self.assertNotIn("reads/op", program.take("a", 5)["values"])
        self.assertEqual(program.take("a", 5, counts=True)["values"]["reads/op"], 3)

    def test_garbage_collector_stays_enabled(self):
        program = self.start("""
            def tell(*_): log(gc.isenabled())
            suite.add("a", lambda: Block(tell, drain=tell))
        """)
        program.take("a")
        self.assertEqual(program.hang_up()[1], "True\nTrue\n")

    def test_pins_the_thread(self):
        program = self.start('suite.add("a", costing(1))')
        allowed = os.sched_getaffinity(0)
        program.take("a")
        self.assertEqual(os.sched_getaffinity(program.process.pid), allowed)
        for cpu in min(allowed), max(allowed):
            program.take("a", cpu=cpu)
            self.assertEqual(os.sched_getaffinity(program.process.pid), {cpu})
        program.take("a")
        self.assertEqual(os.sched_getaffinity(program.process.pid), allowed)

    def test_a_bad_request_does_not_spoil_the_case(self):
        program = self.start('suite.add("a", costing(1))')
        self.assertIn("no case is named 'b'", program.take("b")["error"])
        self.assertIn("at least 1 call", program.take("a", 0)["error"])
        for cpu in -1, 100_000:
            self.assertIn(f"pin to CPU {cpu}", program.take("a", cpu=cpu)["error"])
        self.assertIn("values", program.take("a"))

    def test_a_failure_is_final_names_its_cause_first_and_spares_the_rest(self):
        program = self.start("""
            def fail(error):
                log("tried")
                raise error
            suite.add("skip", lambda: fail(Skip("no GPU")))
            suite.add("mute skip", lambda: fail(Skip()))
            suite.add("set-up", lambda: fail(KeyError("k")))
            suite.add("run", lambda: Block(lambda n: fail(OSError("one\\ntwo"))))
            suite.add("drain", lambda: Block(int, lambda: fail(RuntimeError())))
            suite.add("exit", lambda: fail(SystemExit(3)))
            suite.add("no block", lambda: None)
            suite.add("no burst", lambda: Block(int, burst=0))
            suite.add("no time", lambda: Block(lambda n: None, self_timed=True))
            suite.add("nan", costing(float("nan")))
            suite.add("negative", costing(-1))
            suite.add("fine", costing(1))
        """)
        for _ in range(2):
            self.assertEqual(program.take("skip"), {"skip": "no GPU"})
            self.assertEqual(program.take("mute skip"), {"skip": "no reason given"})
            for name, start in {
                "set-up": "KeyError: 'k'\nTraceback",
                "run": "OSError: one\nTraceback",
                "drain": "RuntimeError:\nTraceback",
                "exit": "SystemExit: 3\n",
                "no block": "TypeError: the set-up must return a Block",
                "no burst": "ValueError: burst must be at least 1",
                "no time": "ValueError: a self-timed run must return the seconds",
                "nan": "ValueError: a self-timed run must return the seconds",
                "negative": "ValueError: a self-timed run must return the seconds",
            }.items():
                self.assertEqual(program.take(name)["error"][: len(start)], start)
            self.assertIn("values", program.take("fine"))
        self.assertEqual(program.hang_up(), (0, "tried\n" * 6))

    def test_hanging_up_during_a_turn_is_a_clean_end(self):
        program = self.start('suite.add("a", lambda: Block(repeat(time.sleep, 0.1)))')
        program.send("a")
        self.assertEqual(program.hang_up(), (0, ""))

    def test_a_child_of_a_case_does_not_see_the_socket(self):
        program = self.start("""
            suite.add("a", lambda: Block(repeat(os.system, 'echo "[$PERFBOT_TURNS]" >&2')))
        """)
        program.take("a")
        self.assertEqual(program.hang_up()[1], "[]\n")


class ByHand(unittest.TestCase):
    CASES = """
        suite.add("launch", costing(130, counters={"reads/op": int}), twin="launch [C]")
        suite.add("launch [C]", costing(100))
        suite.add("step", costing(2000, rate="steps/s"), calls=3)
    """

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "file")

    def run_suite(self, cases, **variables):
        result = run_by_hand(command(cases), PYTHONPATH=HERE, **variables)
        rows = [re.split(r"  +", line) for line in result.stdout.splitlines()[3:]]
        return result.returncode, rows, result.stderr

    def test_table(self):
        rows = [
            ["launch", "130.0", "100.0", "+30.0", "0 reads/op"],
            ["step", "2000.0", "500000 steps/s"],
        ]
        self.assertEqual(self.run_suite(self.CASES), (0, rows, ""))

    def test_calibrates_to_about_a_millisecond(self):
        cases = 'suite.add("a", lambda: Block(lambda n: log(n) or n * 1e-6, self_timed=True))'
        self.assertEqual(self.run_suite(cases)[2].split()[-1], "1024")

    def test_only_the_named_cases_and_their_twins_run(self):
        self.file.write_bytes(b"\xef\xbb\xbflaunch \r\n\r\nof another commit\r\n")
        cases = self.CASES + '    suite.add("other", lambda: log("set up"))'
        rows = [["launch", "130.0", "100.0", "+30.0", "0 reads/op"]]
        self.assertEqual(self.run_suite(cases, PERFBOT_ONLY=self.file), (0, rows, ""))

    def test_failures_set_the_status_and_each_cause_is_told_once(self):
        status, rows, log = self.run_suite("""
            def skip(): raise Skip("no GPU")
            suite.add("a", costing(5), twin="twin")
            suite.add("twin", lambda: 1 // 0)
            suite.add("b", lambda: 2 // 0)
            suite.add("c", skip)
        """)
        self.assertEqual((status, rows[0], rows[3]), (1, ["a", "5.0"], ["c", "skipped: no GPU"]))
        self.assertEqual([row[1][:25] for row in rows[1:3]], ["failed: ZeroDivisionError"] * 2)
        self.assertEqual(log.count("Traceback"), 1)

    def test_mistakes_are_named(self):
        self.file.write_text("nothing\n")
        absent = self.file.with_name("absent")
        for cases, variables, message in [
            ('suite.add("a", int); suite.add("a", int)', {}, "a name of its own, not 'a'"),
            ('suite.add("a", int, calls=0)', {}, "at least 1 call"),
            ('suite.add("a", int, twin="b")', {}, "'b', is not another case"),
            ('suite.add("a", int, twin="a")', {}, "'a', is not another case"),
            (self.CASES, {"PERFBOT_ONLY": self.file}, "names none of this program's cases"),
            (self.CASES, {"PERFBOT_ONLY": absent}, "must name a UTF-8 file"),
            (self.CASES, {"PERFBOT_TURNS": absent}, "connect to $PERFBOT_TURNS"),
        ]:
            with self.subTest(message):
                status, _, log = self.run_suite(cases, **variables)
                self.assertEqual(status, 1)
                self.assertIn(message, log)

    def test_the_example_in_the_manual_runs(self):
        manual = (HERE / "../../docs/python.md").read_text()
        example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
        result = run_by_hand([sys.executable, "-c", example], PYTHONPATH=HERE)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(result.stdout, r"hash 1 KiB +[\d.]+ +[\d.]+ +[+-][\d.]+")
