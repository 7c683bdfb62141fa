"""No interface is added without a timing."""

from benchmarks.interfaces import commands, routes
from benchmarks.interfaces.coverage import untimed


def test_every_command_route_client_call_and_tool_is_timed():
    assert untimed() == []


def test_what_loses_its_timing_is_named(monkeypatch):
    monkeypatch.setattr(commands, "LINES", [line for line in commands.LINES if line.words != "keys list"])
    monkeypatch.setattr(routes, "OTHERS", [request for request in routes.OTHERS if request.method != "erase"])
    assert untimed() == ["keys list", "POST /v1/erase", "erase"]
