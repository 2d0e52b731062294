"""The conformance kit: the laws that every component obeys. It needs the `testing` extra."""

from alframe.testing import strategies
from alframe.testing.kit import check, checks, parametrize_with_checks
from alframe.testing.law import Check, LawBroken

__all__ = ["Check", "LawBroken", "check", "checks", "parametrize_with_checks", "strategies"]
