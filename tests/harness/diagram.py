"""Draws the manual's diagram from the table of phases: uv run --directory tests python -m harness.diagram"""

from collections import defaultdict

from sereno.board.phases import IN_RUN, READY, STOPPED, Phase
from sereno.board.transitions import TABLE, Event, Step

BOXES = {"ready": READY, "in_a_run": IN_RUN, "stopped": STOPPED}
# These can happen to any open card, by a command. Their arrows are drawn from the phases in which they usually do.
ANYWHERE = {
    Event.DONE: IN_RUN | {Phase.CLAIMED, Phase.ARRIVED},
    Event.NOTHING: IN_RUN | {Phase.CLAIMED, Phase.ARRIVED},
    Event.CANCELLED: IN_RUN | {Phase.WITHDRAWN},
    Event.MANUAL: {Phase.ARRIVED},
    Event.BLOCKED: IN_RUN | READY | {Phase.CLAIMED, Phase.ARRIVED},
    Event.UNBLOCKED: STOPPED | {Phase.ANSWERED, Phase.ASKING},
    Event.OVERWRITTEN: set(),
    Event.RUN_AGAIN: set(),
}


def diagram():
    sources = defaultdict(set)
    for (phase, event), step in TABLE.items():
        inside_a_box = isinstance(step, Step) and any({phase, step.phase} <= box for box in BOXES.values())
        if isinstance(step, Step) and step.phase != phase and phase in ANYWHERE.get(event, Phase) and not inside_a_box:
            sources[event, step.phase].add(phase)
    arrows = defaultdict(list)
    for (event, target), phases in sources.items():
        whole = [name for name, box in BOXES.items() if box <= phases]
        for source in [*whole, *sorted(phases.difference(*map(BOXES.get, whole)))]:
            arrows[source, target].append(event)
    lines = [
        f"subgraph {name} [{name.replace('_', ' ')}]; {'; '.join(sorted(box))}; end" for name, box in BOXES.items()
    ]
    lines += [f"{source} -->|{', '.join(events)}| {target}" for (source, target), events in arrows.items()]
    return "flowchart LR\n" + "".join(f"    {line}\n" for line in lines)


if __name__ == "__main__":
    print(diagram(), end="")
