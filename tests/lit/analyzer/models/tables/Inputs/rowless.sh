#!/usr/bin/env bash
# Usage: rowless.sh MODELS HEADER PREFIX [FLAG...]
#
# Prints each function of HEADER whose name matches PREFIX and that has neither a row nor a body
# under MODELS, and then how many functions there are.
set -euo pipefail
models=$1 header=$2 prefix=$3
shift 3
# A row's names may be one string over several lines.
rows=$(awk '/Row [a-z_]+\[\] = \{/ { on = 1; next } /^\};/ { on = 0 }
  on && /^ *\{?"/ { split($0, parts, "\""); printf "%s%s", parts[2], parts[3] == "" ? "" : "|" }' \
  "$models"/*/*.cpp | tr '|' '\n' | grep -E '^(cu|nv|nccl)' | sed 's/?/./g; s/\*/.*/g')
bodies=$(grep -ohE '^[A-Za-z].* cu[A-Za-z]+\(' "$models"/cuda/bodies/*.cpp | grep -oE 'cu[A-Za-z]+\($' | tr -d '(')
names=$(echo "#include <$header>" | clang -E -P -x c "$@" - | grep -oE "\b${prefix}[A-Za-z0-9_]* *\(" |
  sed -E 's/ *\($//; /^cu/s/(_ptsz|_ptds|_v[234])+$//' | grep -v '_t$' | sort -u)
grep -vxE -f <(printf '%s\n%s\n' "$rows" "$bodies") <<<"$names" | sed 's/^/no row: /' || true
echo "$(wc -l <<<"$names") functions"
