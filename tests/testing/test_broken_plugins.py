import pytest

from alframe.testing import LawBroken, checks
from alframe.testing.kit import LAWS
from tests.testing import broken_regions
from tests.testing.broken import BROKEN


@pytest.mark.slow
@pytest.mark.parametrize(
    ("law", "build", "settings"), [pytest.param(*entry[:3], id=entry[3]) for entry in BROKEN]
)
def test_the_fault_is_caught_by_its_law(law, build, settings):
    (check,) = (each for each in checks(build(), **settings) if each.law == law)
    with pytest.raises(LawBroken, match=f"{law}.* is broken") as caught:
        check()
    # A fixture that merely crashes would prove nothing about the law.
    assert isinstance(caught.value.__cause__, type(None) | ValueError) or law == "is_picklable"


def test_every_law_is_seen_to_bite():
    assert {law.name for laws in LAWS.values() for law in laws} == {entry[0] for entry in BROKEN}


@pytest.mark.slow
def test_the_version_space_that_the_faults_spoil_is_sound():
    for check in checks(broken_regions.Corner()):
        check()
