- id: lossaudit
  name: lossaudit
  description: Check that the conclusions of an evaluation follow from its per-observation losses.
  # pre-commit fails a hook that changes a tracked file, and each audit rewrites its reports.
  entry: lossaudit check --out .lossaudit --format html
  language: python
  pass_filenames: false
  require_serial: true
  # Any file may be an input, and deleting one can change a verdict too.
  always_run: true
