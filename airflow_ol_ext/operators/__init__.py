"""Private: from an operator, or from what a person recorded, to steps."""
