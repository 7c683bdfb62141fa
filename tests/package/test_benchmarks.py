"""No interface is added without a timing."""

from benchmarks.harness import run
from benchmarks.interfaces import commands, routes
from benchmarks.interfaces.coverage import untimed


def test_every_command_route_client_call_and_tool_is_timed():
    assert untimed() == []


def test_what_loses_its_timing_is_named(monkeypatch):
    monkeypatch.setattr(commands, "LINES", [line for line in commands.LINES if line.words != "keys list"])
    monkeypatch.setattr(routes, "OTHERS", [request for request in routes.OTHERS if request.method != "erase"])
    assert untimed() == ["keys list", "POST /v1/erase", "erase"]


def test_a_commands_memory_is_not_that_of_the_benchmark(wespoke):
    ballast = b"x" * (300 << 20)
    assert 0 < run(wespoke, "--help").megabytes < len(ballast) >> 20
