"""A step's numbers move only together with a version, which is what makes users' studies rerun."""

import json

import pytest
from stored_numbers import COMMAND, FILE, STEPS, entry_of, moved, updated

STORED = json.loads(FILE.read_bytes())


@pytest.mark.parametrize("name", STEPS)
def test_a_step_gives_the_numbers_of_its_version(lab, name):
    found, stored = entry_of(lab, name), STORED.get(name, {})
    assert found["numbers"]
    assert found["versions"] == stored.get("versions"), f"Store the new numbers: {COMMAND}"
    assert not moved(name, found["numbers"], stored["numbers"]), (
        f"If that is meant, raise the `version` of what changed, and run: {COMMAND}"
    )


def test_numbers_are_stored_anew_only_under_a_new_version():
    def entries(version, size):
        return {"it": {"versions": f"step={version}", "numbers": {"margin": [4, size, 0.5]}}}

    assert updated(entries(1, 1), entries(1, 1.00001)) == entries(1, 1)
    assert updated(entries(1, 1), entries(2, 1.1)) == entries(2, 1.1)
    with pytest.raises(SystemExit, match="it: margin"):
        updated(entries(1, 1), entries(1, 1.1))
