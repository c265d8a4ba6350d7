// Package operator tests the operator's binary in the lab, with the ServiceAccount and the RBAC that config/ installs.
package operator
