from functools import cache

from trigamma.planning.resources import USUAL_SIZES


@cache
def passes_ahead():
    """For each table, the passes of its job and of the longest chain of jobs that waits for it."""
    sizes = plan.top.sizes() or USUAL_SIZES
    own = {table: job.work(sizes) for table, (_, job) in plan.top.whole().items()}

    @cache
    def ahead(job):
        later = max(map(ahead, workflow.dag.depending[job]), default=0)
        return own.get(job.output.get("table"), 0) + later

    return {job.output.get("table"): ahead(job) for job in workflow.dag.jobs}


def longest_first(wildcards, rulename):
    """A long job that starts last leaves every other core idle."""
    return round(passes_ahead().get(table_of(rulename, wildcards), 0))
