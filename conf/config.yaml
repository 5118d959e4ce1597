# A group can override only the groups above it: a study sets the protocol, and a dataset names its study.
defaults:
  - _self_
  - preprocessing: median
  - harmonisation: none
  - selector: anova
  - resampling: none
  - calibration: isotonic
  - threshold: specificity
  - cv: nested
  - search: grid
  - explainer: none
  - confounders: none
  - study: table
  - dataset: darwin
  - model: rf
  - optional study_model: ${study}/${model}
  - outcome: classification
  - optional outcome_model: ${outcome}/${model}
  - experiment: null
  - scoring: null
  - override hydra/job_logging: file

seed: 42

# What the inner search maximises: a metric, the name of a scikit-learn scorer, or a file of your own in scoring/.
scoring: roc_auc
# Three or more classes: the highest probability, or the highest probability over prevalence.
decision: probability

evidence:
  _target_: hwad.Evidence
  permutations: 0
  learning_curve: []
  subgroups: null
  # Columns that are also evaluated alone, such as [age, sex].
  baseline: []
  # In a sweep over selector.k, the loss against the best that a smaller panel may have.
  margin: 0.02

# The report's own words. They change no result.
report:
  title: null
  question: null
  # Readable names for models, classes, the target and the table, as in {rf: Forest, P: Patient}.
  names: {}

# A reason why these results are exploratory. They are then never ranked or tested.
exploratory: null

# Worker processes; null uses every core that the process may use.
workers: null

# A preset's jobs: a list of blocks, each of which is swept like a command line.
sweep: []

hydra:
  job:
    name: hwad
    chdir: false
  run:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: ${hydra.run.dir}
