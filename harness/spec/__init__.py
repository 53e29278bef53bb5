"""From YAML or a dict to a validated, frozen spec."""
