# `make dist` builds all of this without publishing it, and `make release` publishes a tag. hack/release builds the images.
version: 2
project_name: oc-infra

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

before:
  hooks:
  # The links that `make install` makes. They need a target here, or the archives would leave them out.
  - mkdir -p bin/links
  - touch bin/links/oc-infra
  - ln -sf oc-infra bin/links/kubectl-infra
  - ln -sf oc-infra bin/links/kubectl_complete-infra
  - ln -sf oc-infra bin/links/oc_complete-infra

builds:
- main: ./cmd/oc-infra
  targets: [linux_amd64, linux_arm64, linux_ppc64le, linux_s390x, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  ldflags: ["-s -w -X github.com/infranodes/oc-infra/internal/cli.release=v{{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"

archives:
- id: archive
  name_template: "oc-infra_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
  format_overrides: [{goos: windows, formats: [zip]}]
  builds_info: &root {owner: root, group: root, mtime: "{{ .CommitDate }}"}
  files:
  - {src: LICENSE, info: *root}
  - {src: README.md, info: *root}
  # A zip for Windows cannot hold links, so there the pattern matches nothing.
  - {src: 'bin/links/{{ if eq .Os "windows" }}none*{{ else }}{kubectl,oc_}*{{ end }}', strip_parent: true, info: *root}
# krew refuses an archive that has a link in it.
- id: krew
  name_template: "oc-infra_v{{ .Version }}_{{ .Os }}_{{ .Arch }}_krew"
  builds_info: *root
  files: [{src: LICENSE, info: *root}]

nfpms:
- formats: [deb, rpm]
  # GitHub would rename a file with the tilde of a prerelease, and checksums.txt would then not find it.
  file_name_template: '{{ replace .ConventionalFileName "~" "-" }}'
  maintainer: The oc-infra project
  homepage: https://github.com/infranodes/oc-infra
  description: Set up and audit OpenShift infra nodes
  license: Apache-2.0
  section: admin
  mtime: "{{ .CommitDate }}"
  contents:
  - {src: oc-infra, dst: /usr/bin/kubectl-infra, type: symlink, file_info: {mode: 0777}}
  - {src: oc-infra, dst: /usr/bin/kubectl_complete-infra, type: symlink, file_info: {mode: 0777}}
  - {src: oc-infra, dst: /usr/bin/oc_complete-infra, type: symlink, file_info: {mode: 0777}}
  - {src: LICENSE, dst: /usr/share/doc/oc-infra/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/oc-infra/LICENSE, packager: rpm, type: license}

# The modules are read from the binary, so syft needs no network.
sboms:
- ids: [archive]
  artifacts: archive
  args: [$artifact, --output, spdx-json=$document]
  env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt

# The name "infra" makes krew link the binary as kubectl-infra. oc finds that too.
krews:
- name: infra
  ids: [krew]
  url_template: "https://github.com/infranodes/oc-infra/releases/download/v{{ .Version }}/{{ .ArtifactName }}"
  homepage: https://github.com/infranodes/oc-infra
  short_description: Set up and audit OpenShift infra nodes
  description: |
    Moves OpenShift's router, registry, monitoring and logging to infrastructure nodes.
    It forecasts the move, carries it out, can undo it, and audits that the nodes
    are still exempt from subscriptions.
  skip_upload: true

release:
  github: {owner: infranodes, name: oc-infra}
  prerelease: auto
  extra_files:
  - glob: dist/krew/infra.yaml
  - glob: bin/catalogsource.yaml
  - glob: config/console/dashboard.yaml
