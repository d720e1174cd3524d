name: mdstep
description: Audit Markdown guides for dangerous commands, run one, or test a folder of them
branding:
  icon: check-square
  color: green

inputs:
  command:
    description: audit, run or test
    default: audit
  path:
    description: For audit and test, files and folders, one on each line. For run, one file.
    default: .
  arguments:
    description: Further arguments, one on each line, such as --fail-on=blocked or --report=report.xml

runs:
  using: composite
  steps:
    - name: Tell this version of mdstep from others
      id: sources
      shell: bash
      # A branch or a tag can move, so the key comes from the files.
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock server prompts config -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
    - uses: actions/cache/restore@v6
      id: cache
      with:
        path: ${{ runner.temp }}/mdstep
        key: mdstep-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.hash }}
    - name: Build mdstep
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --no-default-features --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/mdstep"
    # Saved now, because a finding fails the job, and a failed job saves nothing at its end.
    - uses: actions/cache/save@v6
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/mdstep
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: mdstep ${{ inputs.command }}
      shell: bash
      # Inputs travel as variables, so that they stay text.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: PATH="$RUNNER_TEMP/mdstep/bin:$PATH" bash "$GITHUB_ACTION_PATH/.github/action.sh"
