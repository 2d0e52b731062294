"""`alframe importance`."""

from alframe.cli.app import JsonFlag, StudyFile, app, emit, stop_if_refuted
from alframe.cli.study import Study


@app.command()
def importance(path: StudyFile, as_json: JsonFlag = False) -> None:
    """Give each parameter's share in what decides pass or fail. It costs no run."""
    result = Study(path).result()
    stop_if_refuted(result, "importance", as_json)
    lines = [f"{share:>6.1%}  {name}" for name, share in result.importance.items()]
    lines += ["These shares are the model's estimate." if lines else "No boundary is predicted."]
    emit(as_json, {"status": str(result.status), "importance": result.importance}, "\n".join(lines))
