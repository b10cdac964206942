# Copy to .github/workflows/vramfit.yml, and put vramfit's repository in place of OWNER/vramfit.
name: GPU memory

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write  # For code scanning.
  pull-requests: write  # For the comment.

jobs:
  vramfit:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      CCACHE_DIR: /cache/ccache
      XDG_CACHE_HOME: /cache
    steps:
      - name: Prepare the container
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates ccache git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v4

      # The action builds vramfit. This spares later runs that work, and their unchanged files.
      - uses: actions/cache@v4
        with:
          path: /cache
          key: vramfit-${{ github.sha }}
          restore-keys: vramfit-

      # Whatever your project needs to be configured. It is never built, and needs no GPU.
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: project
          create-args: -c conda-forge cmake make cuda-nvcc cuda-version=13.0
      - name: Write compile_commands.json
        shell: bash -el {0}
        run: cmake -S . -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON

      - id: vramfit
        uses: OWNER/vramfit@main
        with:
          args: -p build
          sarif-file: vramfit.sarif
          markdown-file: vramfit.md

      - if: ${{ !cancelled() && hashFiles('vramfit.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: vramfit.sarif

      # A fork's pull request may not comment. It has the annotations and the step summary.
      - name: Keep one comment up to date
        if: >-
          !cancelled() && hashFiles('vramfit.md') != '' &&
          github.event.pull_request.head.repo.full_name == github.repository
        uses: actions/github-script@v7
        with:
          script: |
            const body = require('fs').readFileSync('vramfit.md', 'utf8');
            const issue = {...context.repo, issue_number: context.issue.number};
            const comments = await github.paginate(github.rest.issues.listComments, issue);
            const own = comments.find(
              (each) => each.user.type === 'Bot' && each.body.startsWith('<!-- vramfit -->'));
            await (own ? github.rest.issues.updateComment({...context.repo, comment_id: own.id, body})
                       : github.rest.issues.createComment({...issue, body}));
