- id: vramfit
  name: vramfit
  description: >-
    Says what a commit does to GPU memory, and refuses one after which a program no longer fits.
    It uses the installed vramfit of this version, or else downloads or builds one, once.
  entry: scripts/packaged check --pre-commit
  language: script
  types: []
  always_run: true
  require_serial: true
  verbose: true

- id: vramfit-installed
  name: vramfit
  description: The same, with the vramfit that is on the PATH.
  entry: vramfit check --pre-commit
  language: system
  types: []
  always_run: true
  require_serial: true
  verbose: true
