- id: mb-check-loss
  name: Memory Bank loses no text
  description: Stop a commit that loses entries or sections without `mb compress` or `mb forget`.
  entry: mb check --only loss --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: mb-check
  name: Memory Bank is within budget and whole
  description: Stop a commit whose bank is over budget, is damaged or has lost text.
  entry: mb check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
