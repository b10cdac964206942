name: vramfit
description: Says on each pull request how much GPU memory the programs need, and which line changed that
branding:
  icon: cpu
  color: green

inputs:
  args:
    description: >-
      More for `vramfit check`, such as files, `-p build` or `--device a10g`. It is split at white
      space outside quotes, and nothing in it is expanded.
    default: ''
  base:
    description: >-
      The revision to compare with. `auto` is the target branch of a pull request, and no
      comparison on other events. `none` turns the comparison off.
    default: auto
  fail-on:
    description: "`error`, `warning` or `never`. Left empty, vramfit.toml decides, or else `error`."
    default: ''
  sarif-file:
    description: Where to write SARIF for code scanning, from the workspace.
    default: ''
  markdown-file:
    description: Where to write Markdown for a comment, from the workspace.
    default: ''
  working-directory:
    description: Where to run.
    default: .
  executable:
    description: An installed vramfit. Left empty, the action downloads or builds its own, and caches it.
    default: ''

outputs:
  exit-code:
    description: 0 passed, 1 findings, 2 could not do the job.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: package
      if: inputs.executable == ''
      shell: bash
      run: |
        source "$GITHUB_ACTION_PATH/scripts/common.sh"
        has_installed_release || echo "folder=$(package_folder)" >>"$GITHUB_OUTPUT"
        echo "key=vramfit-package-$(source_digest)" >>"$GITHUB_OUTPUT"
        echo "conda=$(conda_program)" >>"$GITHUB_OUTPUT"

    - id: cache
      if: steps.package.outputs.folder != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.package.outputs.folder }}
        key: ${{ steps.package.outputs.key }}

    - if: steps.package.outputs.folder != '' && steps.cache.outputs.cache-hit != 'true' && steps.package.outputs.conda == ''
      uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none

    - if: steps.package.outputs.folder != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        VRAMFIT_REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/scripts/packaged" --version'

    # Saved now, since a job that ends with findings saves nothing.
    - if: steps.package.outputs.folder != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.package.outputs.folder }}
        key: ${{ steps.package.outputs.key }}

    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_MARKDOWN_FILE: ${{ inputs.markdown-file }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
