"""How much power can be fed into the CIGRE medium-voltage benchmark grid?"""

from alframe.cli.demo.power_flow import power_flow

from .task import Task


def cigre(buses, low, high):
    return Task(
        f"grid{len(buses)}",
        {f"bus{bus}": (low, high) for bus in buses},
        {"voltage": {"min": 0.95, "max": 1.05}, "loading": {"max": 100}},
        power_flow(buses),
    )


TASKS = [
    cigre([5, 10, 14], -2, 8),
    cigre([3, 6, 7, 11, 14], -2, 5),
    cigre(list(range(3, 12)), 0, 1.3),
]
