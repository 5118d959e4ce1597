# Each job logs to a file in its folder, and the terminal keeps to the progress bar.
defaults:
  - default
  - _self_

handlers:
  file:
    encoding: utf-8

root:
  handlers: [file]
