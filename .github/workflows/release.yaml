name: Release
on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: write
      packages: write
    defaults:
      run:
        shell: bash -el {0} # A login shell activates the conda environment.
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0 # The release notes list the commits since the last tag.
        persist-credentials: false
    - uses: actions/setup-go@v5
      with:
        go-version: 1.26.x
        check-latest: true
    - uses: mamba-org/setup-micromamba@v2
      with:
        environment-name: release
        condarc: "channels: [conda-forge]"
        create-args: goreleaser=2.11.2 syft=1.44.0
    - run: .ci/run
    - run: make vulncheck
    - run: make test-release
    - uses: docker/login-action@v3
      with:
        registry: ghcr.io
        username: ${{ github.actor }}
        password: ${{ github.token }}
    - run: make release IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}" DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/tag/$GITHUB_REF_NAME"
      env:
        CATALOG_BASE: ${{ vars.CATALOG_BASE }}
        GITHUB_TOKEN: ${{ github.token }}
