"""One entry for each client of a store or a service, and what they share."""
