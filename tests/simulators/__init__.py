"""Real black boxes to measure against. `TASKS["grid3"].passes` is an oracle; see task.py."""

from . import chain, challenge, design, formulas, grid, ignition, pid, scatter, shapes

SCATTER = {task.name: task for task in scatter.TASKS}
TASKS = {
    task.name: task for module in (grid, chain, pid, ignition, formulas) for task in module.TASKS
}
AWKWARD = {task.name: task for task in shapes.TASKS}
RISKS = {task.name: task for task in challenge.TASKS}
DESIGNS = {task.name: task for task in design.TASKS}
