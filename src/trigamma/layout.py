"""Where each result lies under `output`. docs/results.md gives the tables' columns."""

DATA = "data/{split}.parquet"
PIXELS = "data/{split}.npy"

CARD = "model/card.parquet"
PREFLIGHT = "model/preflight.parquet"
MODEL_LOG = "model/training.parquet"
MODEL_WEIGHTS = "model/weights.safetensors"
PREDICTIONS = "model/predictions.parquet"
ACCURACY = "model/accuracy.parquet"
SEEDS = "model/seeds.parquet"

PAIRS = "adversarial/{name}.parquet"
GENERATOR_LOG = "adversarial/generators/{name}.parquet"
GENERATOR_WEIGHTS = "adversarial/generators/{name}.safetensors"
CURVE = "adversarial/curves/{name}.parquet"
TRANSFER = "adversarial/transfer/{name}.parquet"

CONTROL_LOG = "controls/{mode}/{control}-{repeat}/training.parquet"
CONTROL_WEIGHTS = "controls/{mode}/{control}-{repeat}/weights.safetensors"
CONTROL_PREDICTIONS = "controls/{mode}/{control}-{repeat}/predictions.parquet"

POISON = "poisoning/{name}/{mode}/poison.parquet"
POISONED_LOG = "poisoning/{name}/{mode}/{repeat}/training.parquet"
POISONED_WEIGHTS = "poisoning/{name}/{mode}/{repeat}/weights.safetensors"
POISONED_PREDICTIONS = "poisoning/{name}/{mode}/{repeat}/predictions.parquet"

IMPLANT_POISON = "backdoor/{name}/poison.parquet"
IMPLANT_LOG = "backdoor/{name}/training.parquet"
IMPLANT_WEIGHTS = "backdoor/{name}/weights.safetensors"
TRIGGER_SET = "backdoor/{name}/triggered.parquet"
SCAN = "backdoor/scan.parquet"

LAYERS = "coverage/layers.parquet"
MUTANTS = "coverage/mutants.parquet"
CONTROL_MUTANTS = "coverage/control.parquet"
COVERAGE = "coverage/coverage.parquet"
ENLARGED = "coverage/enlarged.parquet"

SCORES = "scores.parquet"
SUMMARY = "summary.json"
REPORT_INDEX = "report/report.parquet"
REPORT = "report/report.{language}.{format}"

CAUSES = "logs/causes"
RUN_LOCK = "logs/run.lock"
JOB_LOCK = "logs/jobs.lock"
DIGESTS = "logs/digests.json"
