- id: vramfit
  name: vramfit
  description: >-
    Refuses a commit after which a program no longer fits its GPU. The first run builds vramfit.
  entry: scripts/run check --changed
  language: script
  types: [text]
  files: &sources '(?i)(\.(cu|cuh|cuf|f90|hip|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl)|(^|/)vramfit\.toml)$'
  require_serial: true

- id: vramfit-installed
  name: vramfit
  description: The same, with the vramfit that is on the PATH.
  entry: vramfit check --changed
  language: system
  types: [text]
  files: *sources
  require_serial: true
