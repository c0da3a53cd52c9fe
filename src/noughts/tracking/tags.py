"""The names of the tags that Noughts sets on runs and models."""

# These are for users to filter by, and docs/mlflow.md describes them.
ENTRY = "entry"
CURRENT = "current"
LEVEL = "level"
FAMILY = "family"
DVC_EXPERIMENT = "dvc_experiment"

# These are how a later sync recognises a run.
FINGERPRINT = "noughts.fingerprint"
OWNER = "noughts.synced_by"
RESULT_NAME = "noughts.name"

# These are MLflow's own.
PARENT = "mlflow.parentRunId"
SOURCE = "mlflow.source.name"
COMMIT = "mlflow.source.git.commit"
DESCRIPTION = "mlflow.note.content"

# The value of LEVEL on a trial of a search for settings.
TRIAL = "trial"
# The value of SOURCE on every run that a stage's result has.
PIPELINE = "dvc repro"
