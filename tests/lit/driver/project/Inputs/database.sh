#!/bin/sh
# Writes compile_commands.json from lines of `FILE FLAGS...` on standard input.
separator='['
while read -r file flags; do
  printf '%s{"directory": ".", "file": "%s", "command": "cc -I. %s -c %s"}\n' \
    "$separator" "$file" "$flags" "$file"
  separator=','
done >compile_commands.json
echo ']' >>compile_commands.json
