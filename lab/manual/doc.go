// Package manual tests the commands of the README and docs/ that need a cluster. hack/manual tests the others.
package manual
