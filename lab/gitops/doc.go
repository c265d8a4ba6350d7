// Package gitops tests the output of render against the lab, with the sync engine of Argo CD.
package gitops
