report: "../report/workflow.rst"


rule aggregate_scores:
    """Compute γ1–γ3 from the per-sample tables."""
    input:
        tables=plan.evidence,
    output:
        table=report(at(layout.SCORES), caption="../report/scores.rst", category="Scores"),
        summary=report(at(layout.SUMMARY), caption="../report/summary.rst", category="Scores"),
    log:
        log_of(layout.SCORES),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=minutes(60),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule write_report:
    """Write the report in each language and format."""
    input:
        scores=rules.aggregate_scores.output.table,
        summary=rules.aggregate_scores.output.summary,
    output:
        table=at(layout.REPORT_INDEX),
        reports=report(plan.reports, caption="../report/report.rst", category="Test report"),
    log:
        log_of(layout.REPORT_INDEX),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000),
        runtime=minutes(30),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"
