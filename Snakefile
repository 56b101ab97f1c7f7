from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/adversarial.smk"
include: "workflow/rules/controls.smk"
include: "workflow/rules/poisoning.smk"
include: "workflow/rules/backdoor.smk"
include: "workflow/rules/coverage.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.write_report.output,


onstart:
    begin_run()


onerror:
    causes.show(plan.root)
