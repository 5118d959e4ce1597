# Each job logs to a file in its folder, and the terminal keeps to the progress bar.
defaults:
  - default
  - _self_

root:
  handlers: [file]
