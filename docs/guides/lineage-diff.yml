# Copy this to .github/workflows/. It says what each pull request does to the data, in one comment that it updates.
name: Lineage diff

# Never pull_request_target: a scan imports the pull request's DAG files, which is to run its code.
on: pull_request

permissions: {}

concurrency:
  group: lineage-diff-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Install Airflow, its providers and airflow-ol-ext
        run: pip install -r requirements.txt
      - name: Compare with the base branch
        env:
          BASE: ${{ github.base_ref }}
        run: |
          status=0
          airflow-ol-ext diff --base "origin/$BASE" dags --fail-on lost --format markdown > "$RUNNER_TEMP/diff.md" || status=$?
          if [ ! -s "$RUNNER_TEMP/diff.md" ]; then
            printf '%s\n' '<!-- airflow-ol-ext diff -->' '**This change could not be checked.** The log says why.' > "$RUNNER_TEMP/diff.md"
          fi
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: lineage-diff
          path: ${{ runner.temp }}/diff.md
          overwrite: true

  # The token that may write is kept from the job that runs the DAG files. Forks and Dependabot get no such token:
  # their answer is in the summary of the run.
  comment:
    needs: diff
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: lineage-diff
      - name: Write the comment, or update it
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- airflow-ol-ext diff -->"))) | .id'
          ids=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/${ids%%$'\n'*}" --field body=@diff.md
          else
            gh api --silent "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --field body=@diff.md
          fi
