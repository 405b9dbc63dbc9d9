# Checks a facade in each pull request, and posts what its contract gains and loses.
# Copy it to .github/workflows/, and set these repository variables:
#   FACADE_GIT  the URL of Facade's repository
#   FACADE_REV  the commit of it to install
name: Facade

on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  SPEC: . # The folder with facade.yaml.
  # A pull request is checked out as a merge, whose first parent is the base.
  BASE: HEAD^1

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - id: cache
        uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/bin/facade
            ~/.cache/facade
          key: facade-${{ runner.os }}-${{ vars.FACADE_REV }}
      - name: Install Facade
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          URL: ${{ vars.FACADE_GIT }}
          REV: ${{ vars.FACADE_REV }}
        run: cargo install --locked --git "$URL" --rev "$REV" facade-cli
      - name: Check the spec
        run: facade check "$SPEC" --deny warnings --format github
      - name: Describe the changes
        run: |
          facade diff "$SPEC" --against "$BASE" --format markdown > "$RUNNER_TEMP/changes.md" || test $? = 1
          cat "$RUNNER_TEMP/changes.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Post them
        # The token for a fork's pull request cannot comment.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/changes.md"
      - name: Refuse breaking changes
        run: facade diff "$SPEC" --against "$BASE" --format github
      - name: Check that contract/ is fresh
        run: facade contract "$SPEC" --check --format github
      - name: Run the scenarios
        run: facade test "$SPEC" --faults --format github
