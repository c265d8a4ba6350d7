// Package e2e holds the end-to-end tests: the built oc-infra binary, run against labs.
//
// Starting a lab is expensive, so each test is a series of steps that share one lab. The tests run oc-infra as a
// separate program, so Go's test cache does not notice when it changes. Run them with -count=1.
package e2e
