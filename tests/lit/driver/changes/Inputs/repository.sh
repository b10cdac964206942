#!/bin/sh
# repository.sh FOLDER makes a repository with the solver as its one commit.
set -e
rm -rf "$1"
cp -r "$(dirname "$0")/solver" "$1"
cd "$1"
git init -q
git config user.name test
git config user.email test@example.invalid
git add .
git commit -qm base
