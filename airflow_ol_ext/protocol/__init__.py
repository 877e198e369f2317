"""An OpenLineage event as JSON and as a model, and the checks of the spec. `events` and `transports` build on it."""
