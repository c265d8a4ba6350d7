package redact_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/redact"
)

const same = "the same"

func check(t *testing.T, mask func(string) string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if want == same {
			want = text
		}
		if got := mask(text); got != want {
			t.Errorf("%q gives\n%q, want\n%q", text, got, want)
		} else if again := mask(got); again != got {
			t.Errorf("%q gives %q on a second pass", got, again)
		}
	}
}

func TestText(t *testing.T) {
	check(t, redact.MaskText, map[string]string{
		`Get "https://me:a/b@c@example.com/w?x=1&k=abc": EOF`:                     `Get "https://(hidden)@example.com/w?x=1&k=(hidden)": EOF`,
		"https://abc@example.com and me:abc@proxy:3128":                           "https://(hidden)@example.com and (hidden)@proxy:3128",
		"http://example.com?token=1234: refused":                                  "http://example.com?token=(hidden): refused",
		"sent Authorization: Bearer a1b2c3, twice":                                "sent Authorization: Bearer (hidden), twice",
		"password=hunter and X-Api-Key: K-1":                                      "password=(hidden) and X-Api-Key: (hidden)",
		`{"client_secret": "a b", "b": 1}`:                                        `{"client_secret": (hidden), "b": 1}`,
		"ran oc --token a1b2c3 get, with sha256~abc":                              "ran oc --token (hidden) get, with (hidden)",
		`patch: Invalid value: "{\"data\":{\"a\":\"b\"}}": strict decoding error`: `patch: Invalid value: "(hidden)": strict decoding error`,
		"denied map[config.yaml:a: [b]] by policy":                                "denied (hidden) by policy",

		"missing required resources: secrets: etcd-client-7":     same,
		"cannot get a token: connection refused":                 same,
		"invalid credentials: NoCredentialProviders":             same,
		`secret "aws-creds" not found`:                           same,
		"pulling docker://quay.io/a/b:v1@sha256:0123 has failed": same,
		"quay.io/a/b:v1@sha256:0123":                             same,
		`{"error": {"code": "QuotaExceeded"}}`:                   same,
		"0/6 nodes are available: 3 had untolerated taint {a: }": same,
	})
}

func TestConfig(t *testing.T) {
	check(t, redact.MaskConfig, map[string]string{
		"a:\n  token: abc # ours\n":                       "a:\n  token: (hidden) # ours\n",
		"\ufeffé: {token: &t 'a'' # b', b: *t}\r\n":       "\ufeffé: {token: &t (hidden), b: *t}\r\n",
		"token: | # a=b\n  a: b\n\n  # c\nlogLevel: info": "token: (hidden)\n\n\n\nlogLevel: info",
		"token: a\n  b#c\n# password: old\n":              "token: (hidden)\n\n# (hidden)\n",
		"token: !!binary YWJj\nother: !abc\nlast: 1":      "token: (hidden)\nother: (hidden)\nlast: 1",
		`{"a": {"unknown": "x\", y", "b": 1}}`:            `{"a": {"unknown": "(hidden)", "b": 1}}`,
		"headers: {name: abc, X: 1234, Y:abc}":            `headers: {name: (hidden), X: 999999999, "Y:(hidden)"}`,
		"url: https://example.com/hooks/T0a1b2c3d4":       "url: (hidden)",
		"httpProxy: me:abc@proxy:3128":                    "httpProxy: (hidden)",
		"token: abc\n  url: b\n":                          "hidden0: hidden1\n  hidden2: hidden3\n",

		"url: https://example.com:8443/api/v1/write # Kept for two weeks, 15d.": same,
		"basicAuth:\n  password: {name: auth, key: pass}\n":                     same,
		"x: &v infra\na: {nodeSelector: {secret: *v}, enabled: yes}":            same,
		"a: |\nlogLevel: info\n": same,
		"":                       same,
	})
}

func TestMaskedConfigHasTheSameValidationErrors(t *testing.T) {
	for _, text := range []string{
		"telemeterClient:\n  token: |\n    CANARY\n    CANARY\n  token: \"CANARY\n    x\"\n  tokn: CANARY\n",
		"telemeterClient: {token: 1234, token:CANARY, enabled: CANARY}\nhttp: CANARY\n",
		"telemeterClient:\n  token: *CANARY\n",
		"telemeterClient:\n  token: \"CANARY\n",
		"telemeterClient:\n  token: \"\\qCANARY\"\n",
		"telemeterClient:\n\ttoken: CANARY\n",
		"telemeterClient:\n  token: `CANARY\n",
		"telemeterClient:\n  token: {{ CANARY }}\n",
		"a: &a {b: 1}\n<<: *a\ntoken: CANARY: x\n",
		"a: 1\n---\ntoken: CANARY\n",
		"CANARY",
	} {
		masked := redact.MaskConfig(text)
		want, got := monitoringconfig.Check(monitoringconfig.Platform, text, nil), monitoringconfig.Check(monitoringconfig.Platform, masked, nil)
		for i := range min(len(want), len(got)) {
			want[i].Path, got[i].Path = nil, nil // The message has it too, as it is printed.
		}
		if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 || strings.Contains(masked, "CANARY") {
			t.Errorf("%q gives %q, with the problems (-want +got):\n%s", text, masked, diff)
		}
	}
}

func object(t *testing.T, text string) (o map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestObject(t *testing.T) {
	const text = `
metadata:
  labels: {example.com/secret: kept}
  annotations:
    example.com/note: CANARY
    openshift.io/node-selector: a=b
    infranodes.dev/undo: '{"fields":[{"inner":["grafana"],"original":{"admin":"CANARY"},"source":"admin: CANARY\n"}],"version":1}'
data: {config.yaml: "a: [{headers: {X: CANARY}}]"}
spec:
  credentialsSecret: {name: kept}
  tokenService: {nodeSelector: {a: kept}}
  env: [{name: A, value: CANARY}]
  tags: [{name: api-token, value: CANARY}, {name: team, value: kept}]
  image: "http://me:CANARY@example.com/a"
  removed: null
`
	original := object(t, text)
	masked := redact.MaskObject(original)
	data, _ := json.Marshal(masked)
	if strings.Contains(string(data), "CANARY") || strings.Count(string(data), "kept") != strings.Count(text, "kept") {
		t.Errorf("got %s", data)
	}
	if !reflect.DeepEqual(original, object(t, text)) {
		t.Error("the argument has changed")
	}
	want := []string{
		"data.config.yaml[a[0].headers.X]", "metadata.annotations.example.com/note", "metadata.annotations.infranodes.dev/undo",
		"spec.env[0].value", "spec.image", "spec.tags[0].value",
	}
	if diff := cmp.Diff(want, redact.Keys(redact.FindPlaceholders(masked))); diff != "" {
		t.Errorf("Masked (-want +got):\n%s", diff)
	}
	want[2] += "[grafana.admin]"
	if diff := cmp.Diff(want, redact.Keys(redact.Find(original))); diff != "" {
		t.Errorf("Find (-want +got):\n%s", diff)
	}
	if left, early := redact.Find(masked), redact.FindPlaceholders(original); len(left)+len(early) > 0 {
		t.Errorf("found %v after masking, and %v masked before", left, early)
	}
}

func TestResponse(t *testing.T) {
	body := object(t, `data: {config.yaml: "a: {url: 'https://example.com/T0a1b2c3', headers: {X: Scheme a1-b2, Y: '1'}}"}`)
	check(t, func(text string) string { return redact.MaskResponse(text, body, nil) }, map[string]string{
		`line 1: "a1-b2" is refused by https://example.com/T0a1b2c3`: `line 1: "(hidden)" is refused by (hidden)`,
		"the Scheme is wrong": same,
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("a: &b !c |\n  d\n# e=f\ng: [*b, 'h', \"i\", {j:k}]\n")
	f.Fuzz(func(_ *testing.T, text string) { redact.MaskConfig(text) })
}
