site_name: hwad
site_description: Honest evaluation of Alzheimer's prediction models on small clinical tables
copyright: hwad is a research tool, not a diagnostic device.
# The site then also opens from a folder, without a server.
use_directory_urls: false

theme:
  name: readthedocs
  # It would be loaded from another host.
  highlightjs: false
extra_css: [site/extra.css]
hooks: [docs/site/hooks.py]
exclude_docs: |
  site/*.py
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            # `evaluate` and the loaders pass most of their keywords on, and several can share one entry.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]

nav:
  - Home: index.md
  - Getting started:
      - Tutorial: tutorial.md
      - Your data: data.md
      - Reading the report: report.md
      - Glossary: glossary.md
  - Kinds of study:
      - A biomarker study: biomarkers.md
      - Progression: progression.md
      - Predicting a score: scores.md
      - Tables of visits: visits.md
      - ADNI: adni.md
  - Using hwad:
      - Common tasks: how-to.md
      - Saved models: models.md
      - From Python: python.md
      - Your own components: extending.md
  - Why the scores hold:
      - Guards against leaks: guards.md
      - The audit: audit.md
      - Methods: methods.md
      - Measured results: results.md
      - The two papers: papers.md
      - DARWIN's integrity: darwin-integrity.md
  - Reference:
      - Settings and commands: config.md
      - Output files: outputs.md
      - Python reference: api.md
      - Speed: speed.md
      - Architecture: architecture.md
