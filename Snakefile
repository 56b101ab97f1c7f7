from snakemake.utils import min_version

min_version("9.27")


include: "workflow/evaluation.smk"
include: "workflow/rules/hardening.smk"


rule all:
    default_target: True
    input:
        rules.write_report.output,


wait_for_checks()


onstart:
    begin_run()


onerror:
    causes.show(plan.root)
