# Every rule that tests one model. A hardened model goes through them again, as a module.


include: "rules/common.smk"
include: "rules/priority.smk"
include: "rules/step.smk"
include: "rules/prepare.smk"
include: "rules/adversarial.smk"
include: "rules/controls.smk"
include: "rules/poisoning.smk"
include: "rules/backdoor.smk"
include: "rules/coverage.smk"
include: "rules/report.smk"
