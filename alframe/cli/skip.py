"""`alframe skip`."""

from alframe.cli.app import JsonFlag, StudyFile, app
from alframe.cli.questions import QueryId, Wait, acknowledge, chosen
from alframe.cli.study import WAIT, Study


@app.command()
def skip(path: StudyFile, id: QueryId = None, wait: Wait = WAIT, as_json: JsonFlag = False) -> None:
    """Decline an open question. It costs no label and is not asked again."""
    with Study(path).learner(wait) as learner:
        learner.skip(query := chosen(learner, id))
    acknowledge(as_json, learner, query, f"Question {query.id} is skipped.")
