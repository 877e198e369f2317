"""The fields of OpenLineage's standard facets. Beyond the spec, a name cannot be empty nor a count negative."""

from typing import Any

from airflow_ol_ext.protocol.validation.facet_maps import FacetRules, Home, StandardFacet
from airflow_ol_ext.protocol.validation.shapes import (
    COUNT,
    NAME,
    NUMBER,
    OBJECT,
    TEXT,
    TIME,
    URI,
    UUID,
    Findings,
    Path,
    Shape,
    array,
    boolean,
    by_type,
    closed_record,
    later,
    mapping,
    number,
    one_of,
    record,
)

RULES = FacetRules()
NAMED = {"namespace": NAME, "name": NAME}
RUN = record({"runId": UUID}, facets=RULES.map_of(Home.RUN))
JOB = record(NAMED, facets=RULES.map_of(Home.JOB))


def _texts(names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), TEXT)


_TAG = {"key": NAME, "value": TEXT}
_TAGS = record(tags=array(record(_TAG, source=TEXT)))
_OWNERSHIP = record(owners=array(record({"name": TEXT}, type=TEXT)))
_DOCUMENTATION = record({"description": TEXT}, contentType=TEXT)
_STATISTICS = record(rowCount=COUNT, size=COUNT, fileCount=COUNT)
_OUTCOME = {**_texts("severity description expected actual content contentType"), "params": OBJECT}
_DEPENDENCIES = array(
    record(
        {"job": record(NAMED)},
        run=record({"runId": UUID}),
        **_texts("dependency_type sequence_trigger_rule status_trigger_rule"),
    )
)
_COLUMN_METRICS = record(
    nullCount=COUNT,
    distinctCount=COUNT,
    count=number(least=0),
    sum=NUMBER,
    min=NUMBER,
    max=NUMBER,
    quantiles=mapping(NUMBER),
)
_METRICS = record(
    {"columnMetrics": mapping(_COLUMN_METRICS)}, rowCount=COUNT, bytes=COUNT, fileCount=COUNT, lastUpdated=TIME
)
_SCHEMA_FIELDS: Shape = array(
    record({"name": NAME}, type=TEXT, description=TEXT, ordinal_position=COUNT, fields=later(lambda: _SCHEMA_FIELDS))
)
_TRANSFORMATIONS = array(record({"type": TEXT}, subtype=TEXT, description=TEXT, masking=boolean))
_INPUT_FIELDS = array(record({**NAMED, "field": NAME}, transformations=_TRANSFORMATIONS))
_COLUMN = record({"inputFields": _INPUT_FIELDS}, transformationDescription=TEXT, transformationType=TEXT)

_OPERAND = by_type(field=record({"field": TEXT}), literal=record({"value": TEXT}))
_CONDITION: Shape = by_type(
    location=record({"locations": array(TEXT)}),
    partition=record({"partitions": array(record({"dimensions": OBJECT}, identifier=TEXT))}),
    binary=record({"left": later(lambda: _CONDITION), "right": later(lambda: _CONDITION), "operator": TEXT}),
    compare=record({"left": _OPERAND, "right": _OPERAND, "comparison": TEXT}),
)


def _lineage_job(**fields: Shape) -> Shape:
    """A job in the ``lineage`` facet has both parts of its name, or neither and is then the event's own."""
    named, unnamed = record(NAMED, runId=UUID, **fields), record(runId=UUID, **fields)

    def check(value: Any, path: Path, findings: Findings) -> None:
        (named if NAMED.keys() & value.keys() else unnamed)(value, path, findings)

    return check


_LINEAGE_INPUTS = array(
    by_type(
        DATASET=record(NAMED, field=TEXT, transformations=_TRANSFORMATIONS),
        JOB=_lineage_job(transformations=_TRANSFORMATIONS),
    )
)
_LINEAGE = {"inputs": _LINEAGE_INPUTS, "fields": mapping(record({"inputs": _LINEAGE_INPUTS}))}
_LINEAGE_ENTRY = by_type(DATASET=record(NAMED, **_LINEAGE), JOB=_lineage_job(inputs=_LINEAGE_INPUTS))

_OF_RUNS = {
    "environmentVariables": record({"environmentVariables": array(record({"name": NAME, "value": TEXT}))}),
    "errorMessage": record(_texts("message programmingLanguage"), stackTrace=TEXT),
    "executionParameters": record(parameters=array(closed_record({"key": TEXT}, **_texts("name description value")))),
    "externalQuery": record(_texts("externalQueryId source")),
    "extractionError": record(
        {
            "totalTasks": COUNT,
            "failedTasks": COUNT,
            "errors": array(record({"errorMessage": TEXT}, stackTrace=TEXT, task=TEXT, taskNumber=COUNT)),
        }
    ),
    "jobDependencies": record(upstream=_DEPENDENCIES, downstream=_DEPENDENCIES, trigger_rule=TEXT),
    "nominalTime": record({"nominalStartTime": TIME}, nominalEndTime=TIME),
    "parent": record({"run": RUN, "job": JOB}, root=record({"run": RUN, "job": JOB})),
    "processing_engine": record({"version": TEXT}, name=TEXT, openlineageAdapterVersion=TEXT),
    "tags": _TAGS,
    "test": record({"tests": array(record(_texts("name status"), type=TEXT, **_OUTCOME))}),
}
_OF_JOBS = {
    "documentation": _DOCUMENTATION,
    "jobType": record(
        _texts("processingType integration"),
        jobType=TEXT,
        emissionPattern=record(_texts("eventTrigger eventContentMode"), windowDuration=number(whole=True, least=1)),
    ),
    "lineage": record({"entries": array(_LINEAGE_ENTRY)}),
    "ownership": _OWNERSHIP,
    "parent": record({"job": JOB}, root=record({"job": JOB})),
    "sourceCode": record(_texts("language sourceCode")),
    "sourceCodeLocation": record(
        {"type": TEXT, "url": URI}, **_texts("repoUrl path version tag branch pullRequestNumber")
    ),
    "sql": record({"query": TEXT}, dialect=TEXT),
    "tags": _TAGS,
}
_OF_DATASETS = {
    "catalog": record(
        _texts("framework type name"), catalogProperties=mapping(TEXT), **_texts("metadataUri warehouseUri source")
    ),
    "columnLineage": record({"fields": mapping(_COLUMN)}, dataset=_INPUT_FIELDS),
    "dataQualityMetrics": _METRICS,
    "datasetType": record({"datasetType": TEXT}, subType=TEXT),
    "dataSource": record(name=TEXT, uri=URI),
    "documentation": _DOCUMENTATION,
    "hierarchy": record({"hierarchy": array(record(_texts("type name")))}),
    "lifecycleStateChange": record(
        {"lifecycleStateChange": one_of("ALTER", "CREATE", "DROP", "OVERWRITE", "RENAME", "TRUNCATE")},
        previousIdentifier=record(NAMED),
    ),
    "lineage": record(**_LINEAGE),
    "ownership": _OWNERSHIP,
    "schema": record(fields=_SCHEMA_FIELDS),
    "storage": record({"storageLayer": TEXT}, fileFormat=TEXT),
    "symlinks": record(identifiers=array(record({**NAMED, "type": TEXT}))),
    "tags": record(tags=array(record(_TAG, source=TEXT, field=TEXT))),
    "version": record({"datasetVersion": TEXT}),
}
_OF_INPUTS = {
    "dataQualityAssertions": record(
        {"assertions": array(record({"assertion": TEXT, "success": boolean}, column=TEXT, name=TEXT, **_OUTCOME))}
    ),
    "dataQualityMetrics": _METRICS,
    "inputStatistics": _STATISTICS,
    "subset": record({"inputCondition": _CONDITION}),
}
_OF_OUTPUTS = {"outputStatistics": _STATISTICS, "subset": record({"outputCondition": _CONDITION})}

# A schema is named after its key and its map, but for these.
_IRREGULAR = {
    "Processing_engineRunFacet": "ProcessingEngineRunFacet",
    "SqlJobFacet": "SQLJobFacet",
    "DataSourceDatasetFacet": "DatasourceDatasetFacet",
    "VersionDatasetFacet": "DatasetVersionDatasetFacet",
    "DataQualityAssertionsInputDatasetFacet": "DataQualityAssertionsDatasetFacet",
    "SubsetInputDatasetFacet": "InputSubsetInputDatasetFacet",
    "SubsetOutputDatasetFacet": "OutputSubsetOutputDatasetFacet",
}


def _register(home: Home, suffix: str, shapes: dict[str, Shape]) -> None:
    for key, shape in shapes.items():
        schema = key[0].upper() + key[1:] + suffix
        RULES.add(StandardFacet(home, key, _IRREGULAR.get(schema, schema), shape))


_register(Home.RUN, "RunFacet", _OF_RUNS)
_register(Home.JOB, "JobFacet", _OF_JOBS)
_register(Home.DATASET, "DatasetFacet", _OF_DATASETS)
_register(Home.INPUT, "InputDatasetFacet", _OF_INPUTS)
_register(Home.OUTPUT, "OutputDatasetFacet", _OF_OUTPUTS)
