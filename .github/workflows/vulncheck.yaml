# A vulnerability can be published while the code stands still, so this also runs on a schedule.
name: Vulnerabilities
on:
  pull_request:
  schedule:
  - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  govulncheck:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - uses: actions/setup-go@v5
      with:
        go-version: 1.26.x
        check-latest: true
    - run: make vulncheck
