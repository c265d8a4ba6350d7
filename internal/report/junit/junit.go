// Package junit writes an audit as a JUnit report: a suite for each cluster, and a test case for each rule.
package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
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

// Write writes a suite for each cluster. A rule fails if one of its findings is at least as severe as the threshold.
// Otherwise the rule is skipped if it could not be checked in full. A cluster that could not be read is an error.
func Write(w io.Writer, clusters []result.Member, threshold finding.Severity) error {
	doc := document{Name: "oc-infra audit"}
	for _, m := range clusters {
		var s suite
		switch {
		case m.Audit != nil:
			s = auditSuite(cmp.Or(m.Source, m.Cluster.Name, m.Cluster.ID, "cluster"), m.Audit, threshold)
		case m.SameAs != "":
			continue
		default:
			s = suite{Name: m.Source, Cases: []testCase{{Class: m.Source, Name: "read-cluster", Error: &outcome{Message: m.Error}}}}
		}
		for _, test := range s.Cases {
			s.add(test)
			doc.add(test)
		}
		doc.Suites = append(doc.Suites, s)
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func auditSuite(name string, a *result.Audit, threshold finding.Severity) suite {
	s := suite{Name: name, Properties: &properties{[]property{
		{"cluster.id", a.Cluster.ID}, {"cluster.version", a.Cluster.Version}, {"cluster.platform", a.Cluster.Platform},
	}}}
	if !a.Cluster.CapturedAt.IsZero() {
		// The JUnit schema allows no time zone. CapturedAt is in UTC.
		s.Timestamp = a.Cluster.CapturedAt.Format("2006-01-02T15:04:05")
	}
	for _, rule := range a.Rules {
		c := ruleCase(rule.Name, a, threshold)
		c.Class = name
		s.Cases = append(s.Cases, c)
	}
	return s
}

func ruleCase(rule string, a *result.Audit, threshold finding.Severity) testCase {
	c := testCase{Name: rule}
	var objects, failures, remarks, reasons []string
	var severest finding.Severity
	for _, f := range a.Findings {
		switch {
		case f.Rule != rule:
		case f.Severity.AtLeast(threshold):
			severest = cmp.Or(severest, f.Severity) // The findings are sorted by severity.
			objects = append(objects, f.Object.String())
			failures = append(failures, describe(f))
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
		c.Failure = &outcome{Message: phrase.ShortList(objects), Type: string(severest), Text: strings.Join(failures, "\n\n")}
		remarks = append(remarks, reasons...)
	} else if len(reasons) > 0 {
		c.Skipped = &outcome{Message: strings.Join(reasons, "; ")}
	}
	c.Output = strings.Join(remarks, "\n\n")
	return c
}

func describe(f finding.Finding) string {
	text := fmt.Sprintf("%s: %s: %s", f.Severity, f.Object, f.Message)
	label := "\nFix: "
	for _, a := range f.Fix {
		text += label + a.Summary
		if a.Command != nil {
			text += "\nRun: " + phrase.Command(a.Command...)
		}
		label = "\nOr: "
	}
	return strings.TrimSpace(text)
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
