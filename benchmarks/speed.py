"""Times every interface beside its peers, and writes the tables of docs/performance.md.

It also prints whether each figure meets its target.
Name some sections, such as `vector one_game`, to print only those.
"""

import sys
from pathlib import Path

import interfaces
import processes
import torch
import training
from timing import on_cores, table

from moba_lanepush.storage import write_bytes

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
HEADING = "## Measurements\n"
SECTIONS = {
    section.__name__: section
    for section in (
        interfaces.vector,
        interfaces.seats,
        interfaces.scenarios,
        interfaces.situations,
        interfaces.one_game,
        interfaces.embedded,
        interfaces.encoders,
        interfaces.pictures,
        training.agents,
        training.feeding,
        processes.dataset,
        processes.start_up,
        processes.memory,
    )
}


def main(chosen: list[str]) -> None:
    torch.set_num_threads(1)
    goals, tables = [], []
    for name in chosen or SECTIONS:
        print(f"Timing {name}", file=sys.stderr)
        with on_cores(1):
            section = SECTIONS[name]()
        goals += [goal.cells() for goal in section.goals]
        tables += section.tables
    machine = torch.cpu.get_capabilities()["cpu_name"], torch.backends.cpu.get_cpu_capability()
    summary = table("In short", ["", "measured"], [goal[:2] for goal in goals])
    report = "\n\n".join(["On {}, with {}.".format(*machine), summary, *tables]) + "\n"
    print(*tables, table("Targets", ["", "measured", "target", "met"], goals), sep="\n\n")
    if not chosen:
        prose = PAGE.read_text("utf-8").partition(HEADING)[0]
        write_bytes(PAGE, f"{prose}{HEADING}\n{report}".encode())


if __name__ == "__main__":
    main(sys.argv[1:])
