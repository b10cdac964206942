#!/bin/sh
# Commits the working directory, and makes it a repository if it is none.
set -e
[ -d .git ] || git init -q
git add -A
git -c user.name=test -c user.email=test@example.invalid commit -qm base
