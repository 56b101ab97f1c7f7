import json
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from trigamma import bundled, layout
from trigamma.config.names import PATTERN
from trigamma.digests import SOURCE_ROOT
from trigamma.execution import causes, session
from trigamma.execution.causes import stopping_on_bad_input
from trigamma.planning import resources as needs
from trigamma.planning.config import load_config, parse_config
from trigamma.planning.plan import Plan


def make_plan():
    """From the user's config alone. The example's is read only when there is no other."""
    if isinstance(config.get("retest"), str) and config["retest"] in Plan.made:
        return Plan.made[config["retest"]]
    files = [Path(file) for file in workflow.overwrite_configfiles or []]
    with stopping_on_bad_input():
        if config is not workflow.config or (not files and "model" in config):
            # As a module, or under --config, there is no file for relative paths to start from.
            return Plan(parse_config(config, Path.cwd()))
        return Plan(load_config(files or [bundled.EXAMPLE], workflow.config_settings.config))


plan = make_plan()
at = plan.path
ENVIRONMENT = str(bundled.ROOT / "envs" / "environment.yaml")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if IN_CONDA else sys.executable
SCRIPT = str(bundled.ROOT / "workflow" / "scripts" / "run_step.py")
SOURCE = str(SOURCE_ROOT)


wildcard_constraints:
    name=PATTERN,
    split="test|train|incremental",
    mode="retrain|finetune",
    control="clean|shuffled",
    repeat=r"\d+",
    shard=r"\d+",
    attack=PATTERN,
    kind="retrain|finetune|implant",


def job(wildcards, input, output):
    files = {"inputs": dict(input.items()), "outputs": dict(output.items())}
    return json.dumps(plan.describe(str(output.table)) | files)


def table_of(rulename, wildcards):
    return str(workflow.get_rule(rulename).output.table.apply_wildcards(wildcards))


def log_of(pattern):
    return at(f"logs/{pattern.removesuffix('.parquet')}.log")


def split_table(name):
    return at(layout.DATA.format(split=name))


def rerun_what_is_stale(wildcards):
    """An input function of the first rule, as that is where the DAG can be told what to force."""
    workflow.dag.forcefiles.update(table for table in due_tables() if Path(table).exists())
    return []


def due_tables():
    """None inside a cluster job, which is told what to run."""
    with stopping_on_bad_input():
        return plan.top.due if workflow.is_main_process else {}


def delivered_model(wildcards):
    trained = {"weights": at(layout.MODEL_WEIGHTS)} if plan.config.makes_weights else {}
    return {"card": at(layout.CARD), **trained}


def wait_for_checks():
    """Add the input `gate`, with which jobs wait for the checks but do not rerun because those did.

    Snakemake stops looking for reasons to rerun below a job that reruns, even across an `ancient`
    input, which then passes no reason on. So the gate is ancient only where the table holds.
    """

    def gate(pattern):
        def inputs(wildcards):
            table = str(pattern.apply_wildcards(wildcards))
            checks = plan.checks(table)
            return checks if table in due_tables() else ancient(checks)

        return inputs

    for each in workflow.rules:
        if (pattern := each.output.get("table")) and pattern.startswith(at("")):
            each.set_input(gate=gate(pattern))


def course_data(pattern):
    return lambda wildcards: split_table(plan.job(pattern, wildcards).settings["course"].split)


def control_predictions(mode, control):
    return at(layout.CONTROL_PREDICTIONS.format(mode=mode, control=control, repeat=0))


def learning_of(log, weights, names):
    """A training log and its weights, as inputs of the jobs for which they are planned."""

    def inputs(wildcards):
        paths = [at(pattern.format(**wildcards)) for pattern in (log, weights)]
        return dict(zip(names, paths)) if paths[0] in plan.jobs else {}

    return inputs


def requests(mem_mb=4000, minutes=240):
    """A rule's resources. They follow from the model and the data, and grow on each retry."""
    weights = plan.config.model.weights
    size = weights.stat().st_size if weights else 0

    def planned(rulename, wildcards):
        return plan.jobs[table_of(rulename, wildcards)]

    def memory(wildcards, attempt, rulename):
        return attempt * needs.memory_mb(planned(rulename, wildcards), mem_mb, plan.sizes(), size)

    def runtime(wildcards, attempt, rulename):
        first = needs.runtime_minutes(planned(rulename, wildcards), minutes, plan.sizes())
        return 2 ** (attempt - 1) * first

    def gpu(wildcards, rulename):
        wanted = plan.config.device.startswith("cuda") or "gpu" in workflow.global_resources
        return int(wanted and needs.uses_model(planned(rulename, wildcards)))

    return {"mem_mb": memory, "runtime": runtime, "gpu": gpu}


def begin_run():
    due = {str(file) for job in workflow.dag.needrun_jobs() for file in job.output}
    # A job in another environment, or on another machine, imports its libraries itself.
    local = workflow.local_exec and not IN_CONDA
    if workflow.local_exec:
        # The limit spares a cluster's queue. Its timers multiply with the jobs, and delay the exit.
        workflow.scheduler.job_rate_limiter = None
    with stopping_on_bad_input():
        session.begin(plan, due, local)
