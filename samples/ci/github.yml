# Copy to .github/workflows/vramfit.yml, and put vramfit's repository in place of OWNER/vramfit.
name: GPU memory

on: pull_request

permissions:
  contents: read
  security-events: write  # For code scanning.
  actions: read  # For code scanning in a private repository.
  pull-requests: write  # For the comment.

jobs:
  vramfit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      # Spares later runs the headers and the files that did not change.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/vramfit
          key: vramfit-analysis-${{ github.sha }}
          restore-keys: vramfit-analysis-

      - uses: OWNER/vramfit@main
        with:
          args: --changed
          sarif-file: vramfit.sarif
          markdown-file: vramfit.md

      - if: ${{ !cancelled() && hashFiles('vramfit.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        continue-on-error: true  # A private repository may have no code scanning.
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
