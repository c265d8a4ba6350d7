package config

import _ "embed" // For go:embed.

// CRD is the CustomResourceDefinition of the InfraLayout, as YAML.
//
//go:embed crd/infranodes.dev_infralayouts.yaml
var CRD string
