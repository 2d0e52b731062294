"""`alframe failure-modes`."""

from alframe.cli.app import JsonFlag, StudyFile, app, emit, stop_if_refuted
from alframe.cli.study import Study


@app.command()
def failure_modes(path: StudyFile, as_json: JsonFlag = False) -> None:
    """List each distinct way to fail, with its probability and its most likely setting.

    It costs no run. A setting that breaks two limits counts for both.
    """
    result = Study(path).result()
    stop_if_refuted(result, "failure_modes", as_json)
    modes = result.failure_modes
    ending = "These modes are the model's estimate." if modes else "No failure is predicted."
    data = {"status": str(result.status), "failure_modes": [mode.data() for mode in modes]}
    emit(as_json, data, "\n".join([*map(str, modes), ending]))
