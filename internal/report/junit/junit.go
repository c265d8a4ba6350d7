// Package junit writes an audit as a JUnit report: a suite for each cluster, and a test case for each rule.
package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/phrase"
)

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type document struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	counts
	Suites []suite `xml:"testsuite"`
}

type suite struct {
	Name string `xml:"name,attr"`
	counts
	Timestamp  string      `xml:"timestamp,attr,omitempty"`
	Properties *properties `xml:"properties"`
	Cases      []testCase  `xml:"testcase"`
}

type properties struct {
	List []property `xml:"property"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type testCase struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Failure *outcome `xml:"failure"`
	Error   *outcome `xml:"error"`
	Skipped *outcome `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

type outcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// Audit writes one cluster. A rule fails if one of its findings reaches the threshold, and is otherwise skipped if it
// could not be checked in full.
func Audit(w io.Writer, a *fleet.Audit, threshold finding.Severity) error {
	return write(w, auditSuite(cmp.Or(a.Cluster.Name, a.Cluster.ID, "cluster"), a, threshold))
}

// Fleet writes every cluster, once each. One that could not be read is an error.
func Fleet(w io.Writer, r *fleet.Report, threshold finding.Severity) error {
	var suites []suite
	for _, m := range r.Clusters {
		if m.Audit != nil {
			suites = append(suites, auditSuite(m.Source, m.Audit, threshold))
		} else if m.Error != "" {
			unread := testCase{Class: m.Source, Name: "read-cluster", Error: &outcome{Message: m.Error}}
			suites = append(suites, suite{Name: m.Source, Cases: []testCase{unread}})
		}
	}
	return write(w, suites...)
}

func auditSuite(name string, a *fleet.Audit, threshold finding.Severity) suite {
	s := suite{Name: name, Properties: &properties{[]property{
		{"cluster.id", a.Cluster.ID}, {"cluster.version", a.Cluster.Version}, {"cluster.platform", a.Cluster.Platform},
	}}}
	if !a.Cluster.CapturedAt.IsZero() {
		// The schema has no time zone. This is UTC.
		s.Timestamp = a.Cluster.CapturedAt.Format("2006-01-02T15:04:05")
	}
	for _, rule := range append(audit.Rules(), a.MoreRules...) {
		// A rule must not pass without having run.
		if audit.NeedsTargetVersion(rule.Name) && a.TargetVersion == "" {
			continue
		}
		c := ruleCase(rule.Name, a, threshold)
		c.Class = name
		s.Cases = append(s.Cases, c)
	}
	return s
}

func ruleCase(rule string, a *fleet.Audit, threshold finding.Severity) testCase {
	c := testCase{Name: rule}
	var objects, failures, remarks, reasons []string
	var gravest finding.Severity
	for _, f := range a.Findings {
		switch {
		case f.Rule != rule:
		case f.Severity.AtLeast(threshold):
			gravest = cmp.Or(gravest, f.Severity) // Findings are sorted.
			objects, failures = append(objects, f.Object.String()), append(failures, describe(f))
		default:
			remarks = append(remarks, describe(f))
		}
	}
	for _, u := range a.Unchecked {
		if u.Rule == rule {
			reasons = append(reasons, "not checked: "+u.Reason)
		}
	}
	if len(failures) > 0 {
		c.Failure = &outcome{Message: phrase.Some(objects), Type: string(gravest), Text: strings.Join(failures, "\n\n")}
		remarks = append(remarks, reasons...)
	} else if len(reasons) > 0 {
		c.Skipped = &outcome{Message: strings.Join(reasons, "; ")}
	}
	c.Output = strings.Join(remarks, "\n\n")
	return c
}

func describe(f finding.Finding) string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s: %s\n%s", f.Severity, f.Object, f.Message, f.Fix))
}

func (c *counts) add(test testCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

func write(w io.Writer, suites ...suite) error {
	doc := document{Name: "oc-infra audit", Suites: suites}
	for i, s := range suites {
		for _, test := range s.Cases {
			suites[i].add(test)
			doc.add(test)
		}
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}
