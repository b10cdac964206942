#!/usr/bin/env bash
# Usage: check-layout.sh ROOT. Prints what breaks the layout of the code, and fails if anything does.
set -euo pipefail
cd "$1"
# Each may include only itself and those before it.
layers='analyzer/support analyzer/expr analyzer/footprint analyzer/device analyzer/estimate
  analyzer/program analyzer/frontend analyzer/exec analyzer/models analyzer/scaling analyzer/library
  analyzer/advice analyzer/plan rules report verifier driver/project driver/changes driver/pipeline driver/cli'

find analyzer rules report verifier driver -type f | LC_ALL=C sort | awk -v names="${layers//$'\n'/}" '
  function layer_of(path,    i) {
    for (i = 1; i <= count; i++) if (index(path, layers[i] "/") == 1) return i
    return 0
  }
  function fault(text) { print text; status = 1 }
  function check(place, own, header) {
    if (header ~ /(^|\/)\.\.\//) fault(place ": " header " is not named from the root")
    else if (layer_of(header) > own) fault(place ": " header " is in a higher layer")
    else if (header ~ /^clang(-c)?\// && layers[own] != "analyzer/frontend")
      fault(place ": only analyzer/frontend may include " header)
    else if (header ~ /^llvm(-c)?\// && layers[own] == "analyzer/support")
      fault(place ": analyzer/support may not include " header)
  }
  BEGIN { count = split(names, layers) }
  {
    folder = $0
    sub(/\/[^\/]*$/, "", folder)
    if (++files[folder] == 37 && folder != "rules") fault(folder ": more than 36 files")
  }
  /\.(h|cpp|cu|inc)$/ {
    if (!(own = layer_of($0))) { fault($0 ": in no layer"); next }
    for (number = 1; (getline line <$0) > 0; number++) {
      if (line ~ /^[ \t]*#[ \t]*include/ && split(line, parts, /["<>]/) > 1) check($0 ":" number, own, parts[2])
    }
    close($0)
  }
  END { exit status }'
