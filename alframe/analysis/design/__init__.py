"""Design under uncertainty: from a rule over plain values to the settings worth building."""
