package monitoringconfig

import (
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/redact"
)

func readRecord[T any](t *testing.T, name string) (record T) {
	t.Helper()
	data, err := os.ReadFile("../../lab/testdata/upstream/monitoring-" + name + ".yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &record)
	}
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func TestAgreesWithTheOperator(t *testing.T) {
	effects := map[string]Effect{
		"accepted": Ignored, "blocks-upgrade": BlocksUpgrade, "degraded": Degrades, "refused": Refused, "denied": Refused, "panics": Refused,
	}
	sections := map[string]struct {
		scope Scope
		gate  string
	}{"platform": {Platform, ""}, "platformTechPreview": {Platform, CollectionProfilesGate}, "userWorkload": {UserWorkload, ""}}
	record := readRecord[struct {
		Commits  map[string]string
		Verdicts map[string]map[string]map[string]string
	}](t, "verdicts")

	compared := 0
	for section, configs := range readRecord[map[string]map[string]string](t, "configs") {
		for name, text := range configs {
			for release := range record.Commits {
				want, recorded := effects[record.Verdicts[section][name][release]]
				if compared++; !recorded {
					t.Errorf("%s %s has no verdict for %s", section, name, release)
				}
				// A snapshot holds the config with its credentials hidden, and must get the same verdict.
				for _, text := range []string{text, redact.MaskConfig(text)} {
					got, problems := Ignored, Check(sections[section].scope, text, v(release))
					for _, p := range problems {
						if p.UnlessGate == "" || p.UnlessGate != sections[section].gate {
							got = max(got, p.Effect)
						}
					}
					if got != want {
						t.Errorf("%s %s on %s: %s, want %s\n%s\n%+v", section, name, release, got, want, text, problems)
					}
				}
			}
		}
	}
	if compared < 3*200 {
		t.Errorf("only %d verdicts were compared", compared)
	}
}
