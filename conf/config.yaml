# --help shows the comment above each group and setting, and the first comment in each option's file.
# A group can override only the groups above it: a study sets the protocol, and a dataset names its study.
defaults:
  - _self_
  # How missing values are filled in.
  - preprocessing: median
  # Whether differences between sites are removed.
  - harmonisation: none
  # Which predictors the model gets; selector.k says how many.
  - selector: anova
  # Whether the classes are balanced for training.
  - resampling: none
  # How the model's scores become risks.
  - calibration: isotonic
  # At which risk a person counts as positive.
  - threshold: specificity
  # Which people are held out to test the model.
  - cv: nested
  # How the model's settings are tuned.
  - search: grid
  # Whether predictions are explained.
  - explainer: none
  # How age, education and the like are allowed for.
  - confounders: none
  - study: table
  # The people and their measurements.
  - dataset: darwin
  # The method that learns to predict.
  - model: rf
  - optional study_model: ${study}/${model}
  # What is predicted.
  - outcome: classification
  - optional outcome_model: ${outcome}/${model}
  # A ready-made set of runs.
  - experiment: null
  # The measure by which models are tuned and compared.
  - scoring: null
  - override hydra/job_logging: file

# Fixes the folds and all else that is random; -m seed=42..51 repeats.
seed: 42

# One of the measures above, rmse, mae, r2 or a scikit-learn scorer's name.
scoring: roc_auc
# With three or more classes: probability, or prevalence to lift rare ones.
decision: probability

evidence:
  _target_: hwad.Evidence
  # How often to repeat the run on shuffled labels, as a test against chance.
  permutations: 0
  # Shares of the training rows to repeat the run on, as in [0.25,0.5].
  learning_curve: []
  # Columns by which results are broken down; by default site, sex and age.
  subgroups: null
  # Columns that the model should beat, such as [age,sex].
  baseline: []
  # In a sweep over selector.k, how much worse a smaller panel may score.
  margin: 0.02

# The report's wording, which changes no result.
report:
  # The report's title.
  title: null
  # The question with which the report opens.
  question: null
  # Readable names for models, classes and the like: {rf:Forest,P:Patient}.
  names: {}

# A reason why the results are exploratory, and so not ranked or tested.
exploratory: null

# How many processor cores to use; by default all.
workers: null
# On Slurm, how many jobs share a task; by default ten, if they are short.
jobs_per_task: null

# An experiment's runs: a list of blocks, each swept like a command line.
sweep: []

hydra:
  job:
    name: hwad
    chdir: false
  run:
    # The folder for the results; by default a new one under multirun/.
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: ${hydra.run.dir}
