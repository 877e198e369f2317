"""A scan's events in the forms that tests compare."""


def edges_in(event):
    """Each as (output, column, source, field, subtype), under the datasets' whole names."""
    found = set()
    for output in event["outputs"]:
        facet = output.get("facets", {}).get("columnLineage", {})
        entries = [(column, entry["inputFields"]) for column, entry in facet.get("fields", {}).items()]
        for column, sources in [*entries, (None, facet.get("dataset", []))]:
            found |= {
                (whole_name(output), column, whole_name(source), source["field"], how["subtype"])
                for source in sources
                for how in source["transformations"]
            }
    return found


def whole_name(dataset):
    return f"{dataset['namespace']}/{dataset['name']}"


def short(name):
    return name.removeprefix("postgres://db:5432/shop.public.")


class Task:
    def __init__(self, event):
        self.event = event
        self.own = event["job"]["facets"]["olExtTask"]
        self.sql = event["job"]["facets"].get("sql", {}).get("query")
        self.reads, self.writes = ({short(whole_name(each)) for each in event[side]} for side in ("inputs", "outputs"))
        self.scopes = {each["scope"] for each in self.own.get("unseen", ())}
        self.messages = " ".join(each["message"] for each in self.own.get("unseen", ()))
        self.copies = {
            f"{short(source)}.{field} > {short(output)}.{column}"
            for output, column, source, field, subtype in edges_in(event)
            if subtype in ("IDENTITY", "TRANSFORMATION", "AGGREGATION")
        }


class Scanned:
    def __init__(self, result):
        self.result = result
        self.events = result.events
        self._tasks = {event["job"]["name"]: Task(event) for event in result.events}

    def __getitem__(self, job):
        return self._tasks[job]

    def names(self, dag):
        return {name.partition(".")[2] for name in self._tasks if name.startswith(f"{dag}.")}
