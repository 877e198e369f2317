from airflow_ol_ext.cli.run import describe_tasks

DROPPED = {"namespace": "db://b", "name": "old", "facets": {"lifecycleStateChange": {"lifecycleStateChange": "DROP"}}}


def event(job, event_type="COMPLETE", job_type="TASK", index=-1, errors=(), **datasets):
    facets = {
        "airflow": {"taskInstance": {"map_index": index}},
        "extractionError": {"errors": [{"errorMessage": message} for message in errors]},
    }
    job = {"name": job, "facets": {"jobType": {"jobType": job_type}}}
    return {"eventType": event_type, "job": job, "run": {"facets": facets}, **datasets}


def source(name, field, *steps, namespace="db://a"):
    transformations = [dict(zip(("type", "subtype", "masking"), step, strict=False)) for step in steps]
    return {"namespace": namespace, "name": name, "field": field, "transformations": transformations}


def table(name, columns=(), dataset=(), **fields):
    lineage = {"fields": {column: {"inputFields": found} for column, found in fields.items()}, "dataset": dataset}
    schema = {"fields": [{"name": column} for column in columns]}
    return {"namespace": "db://a", "name": name, "facets": {"schema": schema, "columnLineage": lineage}}


def text(*events):
    return "\n".join(describe_tasks(events))


def test_each_column_shows_its_sources_and_row_edges_stand_once():
    where = source("t", "day", ("INDIRECT", "FILTER"))
    output = table(
        "out",
        ["hash", "constant", "old"],
        [where],
        hash=[
            where,
            source("t", "flag", ("INDIRECT", "CONDITIONAL")),
            source("t", "id", ("DIRECT", "TRANSFORMATION", True)),
        ],
        constant=[where],
        old=[source("u", "x", namespace="db://b")],
    )
    assert text(event("d.t", inputs=[table("t"), table("counted")], outputs=[output])).splitlines() == [
        "Lineage in db://a",
        "",
        "d.t",
        "  reads counted",
        "  writes out",
        "    hash      <-  t.id                transformation, masked",
        "              <-  t.flag              conditional (indirect)",
        "    constant      (no source column)",
        "    old       <-  u.x in db://b       untyped",
        "    and every column is shaped by",
        "      filter  t.day",
    ]


def test_only_the_last_try_of_each_mapped_instance_is_shown():
    shown = text(
        event("d.t", "FAIL", index=0, outputs=[table("first_try")]),
        event("d.t", index=0, outputs=[table("a", ["x", "y"]), DROPPED]),
        event("d.t", "FAIL", index=1, errors=["no such table"]),
        event("d.t.query.1", job_type="QUERY", outputs=[table("child")]),
        event("d.quiet"),
    )
    assert shown.splitlines() == [
        "d.t[0]",
        "  writes a in db://a",
        "    columns: x, y",
        "  drops old in db://b",
        "",
        "d.t[1] (failed)",
        "  ! no such table",
        "",
        "No datasets: d.quiet",
    ]


def test_what_came_before_a_deferral_what_was_undone_and_what_was_unseen_are_shown():
    before, last = event("d.t", "RUNNING", inputs=[table("t")]), event("d.t")
    before["run"]["runId"] = last["run"]["runId"] = "one"
    unseen = [{"message": "it ran spark-submit", "scope": "anywhere", "cause": "program"}]
    last["run"]["facets"]["olExtTask"] = {"undone": [table("u")], "unseen": unseen}
    assert text(before, last).splitlines()[2:] == [
        "d.t",
        "  reads t",
        "  rolls back its write to u",
        "  ! it ran spark-submit",
    ]
