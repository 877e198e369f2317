"""Operators that start work elsewhere, of which neither we nor their provider report a dataset."""

from typing import Any

from airflow_ol_ext.lineage.steps import Unseen
from airflow_ol_ext.operators.registry import nearest

_CONTAINERS = """
    KubernetesPodOperator DockerOperator EcsRunTaskOperator BatchOperator CloudRunExecuteJobOperator
    CloudBatchSubmitJobOperator AzureContainerInstancesOperator AzureBatchOperator
"""
_JOBS = """
    SSHOperator SSHRemoteJobOperator WinRMOperator PsrpOperator SsmRunCommandOperator
    GlueJobOperator GlueDataBrewStartJobOperator EmrAddStepsOperator EmrCreateJobFlowOperator EmrContainerOperator
    EmrServerlessStartJobOperator LambdaInvokeFunctionOperator StepFunctionStartExecutionOperator DmsStartTaskOperator
    AppflowBaseOperator DataSyncOperator
    DataprocSubmitJobOperator DataprocJobBaseOperator DataprocCreateBatchOperator
    DataprocInstantiateWorkflowTemplateOperator DataprocInstantiateInlineWorkflowTemplateOperator
    DataflowTemplatedJobStartOperator DataflowStartFlexTemplateOperator DataflowStartYamlJobOperator
    BeamBasePipelineOperator CloudFunctionInvokeFunctionOperator DataformCreateWorkflowInvocationOperator
    AzureDataFactoryRunPipelineOperator AzureSynapseRunSparkBatchOperator AzureSynapseRunPipelineOperator
    DatabricksSubmitRunOperator DatabricksRunNowOperator DatabricksTaskBaseOperator
    SparkSubmitOperator LivyOperator FlinkKubernetesOperator PapermillOperator
    AirbyteTriggerSyncOperator FivetranOperator DbtCloudRunJobOperator
"""
_CAUSES = dict.fromkeys(_CONTAINERS.split(), "container") | dict.fromkeys(_JOBS.split(), "program")


def unseen_work(operator: Any, *, watches_programs: bool) -> list[Unseen]:
    if name := nearest(operator, _CAUSES):
        if _CAUSES[name] == "container":
            return [Unseen(f"{operator.task_type} ran a container, which cannot be followed", "container")]
        return [Unseen(f"{operator.task_type} started work elsewhere, which cannot be followed", "program")]
    if not watches_programs and nearest(operator, ("BashOperator",)):
        return [Unseen("it ran a shell command, which was not watched: [ol_ext] capture leaves it out", "program")]
    return []
