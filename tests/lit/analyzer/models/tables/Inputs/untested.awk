# Reads the tables (*.test) and then the models' sources, and prints each name or wildcard of a row
# that no name in a table leads to. An exact name comes before any wildcard, and an earlier wildcard
# before a later one, as in find_model.

FILENAME ~ /\.test$/ {
  if (/^[A-Za-z_]/) for (i = 1; i <= NF; i++) called[$i] = 1
  next
}
/Row [a-z_]+\[\] = \{/ { in_table = 1; next }
/^\};/ { in_table = 0 }
in_table && /^ *\{?"/ {
  split($0, parts, "\"")
  # A row's names may be one string over several lines.
  names = names parts[2]
  if (parts[3] == "") next
  ++rows
  count = split(names, each, "|")
  for (i = 1; i <= count; i++) {
    if (each[i] ~ /[*?[]/) wildcards[++wildcard_count] = each[i]
    else exact[each[i]] = 1
  }
  names = ""
}

END {
  for (name in exact) {
    if (!(name in called)) print "untested: " name
    delete called[name]
  }
  for (i = 1; i <= wildcard_count; i++) {
    pattern = wildcards[i]
    gsub(/\./, "[.]", pattern)
    gsub(/\?/, ".", pattern)
    gsub(/\*/, ".*", pattern)
    found = 0
    for (name in called) {
      if (!called[name] || name !~ "^" pattern "$") continue
      found = 1
      called[name] = 0
    }
    if (!found) print "untested: " wildcards[i]
  }
  print rows " rows"
}
