"""Shell lines that print what Claude Code and Codex print."""

import json
import os
import shlex
import sys
from pathlib import Path


def emit(*events):
    return "\n".join(f"printf '%s\\n' {shlex.quote(json.dumps(event))}" for event in events) + "\n"


def says(text="On it."):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def api_error(error, text):
    return says(text) | {"error": error}


def result(text="Finished.", cost=0.25, denied=(), **more):
    denials = [{"tool_name": tool, "tool_use_id": "t", "tool_input": given} for tool, given in denied]
    facts = {"subtype": "success", "is_error": False, "result": text, "total_cost_usd": cost}
    return {"type": "result", **facts, "permission_denials": denials, **more}


def plan_limit(resets_at):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": resets_at}}
    text = "You've hit your limit"
    return emit(limit, api_error("rate_limit", text), result(text, 0, is_error=True)) + "exit 1"


def as_runner(world, kind="claude", **settings):
    """Make the scripted agent stand in for a CLI, as the runner of the default profile."""
    command = ["sh", str(world.scripts / "agent.sh")]
    world.configure(runners={"model": {"kind": kind, "command": command, **settings}})
    world.profile("worker", "runner: model")


def as_acp_agent(world, script, **settings):
    """`script` is what it does when it is prompted, in the words of `acp_agent.py`."""
    command = [os.path.realpath(sys.executable), "-I", str(Path(__file__).with_name("acp_agent.py")), script]
    world.configure(runners={"model": {"kind": "acp", "command": command, "confine": False, **settings}})
    world.profile("worker", "runner: model\nrerun: auto")
