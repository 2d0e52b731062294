"""`alframe demo model`."""

import typer

import alframe
from alframe.cli.app import emit


def recover_the_model(seed: int, as_json: bool) -> alframe.Result:
    from sklearn.datasets import load_breast_cancer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    table = load_breast_cancer()
    rows = table.data
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, table.target)
    limits = dict(zip(table.feature_names, zip(rows.min(0), rows.max(0), strict=True), strict=True))
    if not as_json:
        typer.echo(
            f"Hidden behind predict(): a logistic regression on the breast cancer data "
            f"({len(rows)} rows, {len(limits)} columns).\n"
            "Asking yes/no questions within each column's range until every row is proven."
        )
    result = alframe.learn(
        alframe.manifold("ranges", parameters=limits),
        alframe.oracle("estimator", estimator=model),
        density=alframe.density("empirical", rows=rows),
        version_space="polytope",
        error=0,
        seed=seed,
        progress=not as_json,
    )
    true_error = float((result.classifier.predict(rows) != model.predict(rows)).mean())
    proven = int(result.certain(rows).sum())
    lines = {
        "status": f"{result.status}: {result.reason}",
        "labels used": f"{result.n_labels}, of which {result.n_audited} audited the proof",
        "certified bound": f"{result.error_bound} on the share of the {len(rows)} rows where the "
        "recovered rule and the model disagree",
        "true error": f"{true_error} on the same rows",
        "rows proven": f"{proven} of {len(rows)}",
        "assumes": "; ".join(result.assumptions),
    }
    data = result.as_dict() | {"true_error": true_error, "n_rows": len(rows), "n_proven": proven}
    emit(as_json, data, "\n".join(f"{name:<17}{text}" for name, text in lines.items()))
    return result
