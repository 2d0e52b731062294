"""A result as plain data, for JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from alframe.bounds.bound import Verification
from alframe.report import statements
from alframe.report.outcome import Outcome


def as_dict(result: Outcome, checks: Sequence[Verification]) -> dict[str, Any]:
    values = result.findings.manifold.values
    return {
        "status": str(result.status),
        "reason": result.reason,
        "n_labels": result.n_labels,
        "n_audited": result.n_audited,
        "n_failed": result.n_failed,
        "n_unanswered": len(result.findings.missed),
        "error_bound": result.error_bound,
        "confidence": result.confidence,
        "estimated_error": result.estimated_error,
        "chance": result.findings.rule.chance,
        "unseen": result.unseen,
        "failure_probability": failure.data() if (failure := result.stated_failure) else None,
        "best": best.data() if (best := result.stated_best) else None,
        "assumptions": list(result.assumptions),
        "rule": result.classifier.rule,
        "conflict": [
            {"point": point.tolist(), "values": values(point), "label": label}
            for point, label in result.conflict
        ],
        "notes": list(result.notes),
        "checks": [check.data() for check in checks],
        "statements": [each._asdict() for each in statements.summary(result) if each.kind],
    }
