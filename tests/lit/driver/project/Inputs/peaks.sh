#!/bin/sh
# Runs a command, and prints each program's verdict and peak on one line, then the command's notes.
"$@" 2>notes |
  sed -n '/^[^:]*: \([^:]*: total \|[^:]*fits [^ :]*$\)/{s/: total .*//;N;s/\n  peak: device /, /;s/, pinned.*//;p}'
cat notes
echo end
