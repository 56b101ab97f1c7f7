report: "../report/workflow.rst"


use rule step as aggregate_scores with:
    """Compute γ1–γ3 from the per-sample tables."""
    input:
        tables=plan.evidence,
    output:
        table=report(at(layout.SCORES), caption="../report/scores.rst", category="Scores"),
        summary=report(at(layout.SUMMARY), caption="../report/summary.rst", category="Scores"),
    log:
        log_of(layout.SCORES),
    threads: 1
    resources:
        **requests(minutes=60),


use rule step as write_report with:
    """Write the report in each language and format."""
    input:
        scores=rules.aggregate_scores.output.table,
        summary=rules.aggregate_scores.output.summary,
    output:
        table=at(layout.REPORT_INDEX),
        reports=report(plan.reports, caption="../report/report.rst", category="Test report"),
    log:
        log_of(layout.REPORT_INDEX),
    threads: 1
    resources:
        **requests(mem_mb=2000, minutes=30),
