package cli_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cli"
)

// A canary stands for a credential. Its middle names the place where it was planted.
var (
	canary      = regexp.MustCompile(`Cnry9([A-Za-z]+)9[0-9a-f]+`)
	canaryPlace = regexp.MustCompile(`<([A-Za-z]+)>`)
)

// plant replaces each <place> in a text with a canary.
func plant(r *rand.Rand, text string) string {
	return canaryPlace.ReplaceAllStringFunc(text, func(place string) string {
		return fmt.Sprintf("Cnry9%s9%x", strings.Trim(place, "<>"), r.Uint64()>>r.IntN(48))
	})
}

// canaries returns the places whose canaries are in a text.
func canaries(text string) []string {
	var places []string
	for _, match := range canary.FindAllStringSubmatch(text, -1) {
		places = append(places, match[1])
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// configSpellings has the ways to write each part of a monitoring configuration that can hold a credential.
var configSpellings = [][]string{
	{
		"# The old one was <config>\n",
		"# token: <config>\n",
		"#http: {httpsProxy: 'http://me:<config>@proxy.example.com'}\n",
	}, {
		"http: {httpsProxy: \"http://svc:<config>@proxy.example.com:3128\"}\n",
		"http:\n  httpProxy: <config>@proxy.example.com:3128 # <config>\n",
		"http:\n  httpProxy: >-\n    http://svc:a/<config>@proxy.example.com\n",
	}, {
		"telemeterClient:\n  token: |\n    <config>\n\n    # <config>\n",
		"telemeterClient: {token: &token '<config>', clusterID: *token}\n",
		"telemeterClient:\n  token: \"a\\\"\n    <config>\"\n  nodeSelector:\n    disk: ssd # <config>\n",
		"telemeterClient:\n  token:\n    <config>\n    <config>\n",
	}, {
		"prometheusK8s: {remoteWrite: [{url: 'https://example.com/w?k=<config>', headers: {X-Scope: <config>}}]}\n",
		"prometheusK8s:\n  remoteWrite:\n  - url: https://example.com/<config>/write\n    headers:\n      name: Bearer <config>\n",
		"prometheusK8s:\n  remoteWrite:\n  - {url: \"https://<config>@example.com\",\n     oauth2: {endpointParams: {a: <config>}}}\n",
	}, {
		"",
		"grafana:\n  admin: <config> # <config>\n", // A plan removes it, and the undo record keeps it.
	},
}

// configMistakes each make the monitoring operator refuse the configuration.
var configMistakes = []string{
	"thanosQuerier: {token:<config>}\n",
	"thanosQuerier:\n  logLevel: *<config>\n",
	"thanosQuerier:\n  logLevel: \"<config>\n",
	"thanosQuerier:\n  logLevel: !!int <config>\n",
	"thanosQuerier:\n  logLevel: a\n    b: <config>\n",
	"thanosQuerier: <config>\n",
	"---\nanything: <config>\n",
}

func plantedConfig(r *rand.Rand, mistake string) string {
	text := ""
	for _, spellings := range configSpellings {
		text += spellings[r.IntN(len(spellings))]
	}
	if text += mistake; r.IntN(3) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	quoted, _ := json.Marshal(plant(r, text))
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}, data: {config.yaml: " + string(quoted) + "}}"
}

// outputs runs a command, and returns its exit code and all that it printed.
func outputs(t *testing.T, args ...string) (code int, stdout, stderr string) {
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	code = cli.Run(t.Context(), append([]string{"oc-infra"}, args...), streams)
	return code, out.String(), errOut.String()
}

func wantNoCanary(t *testing.T, where, text string, allowed ...string) {
	t.Helper()
	for _, place := range canaries(text) {
		if at := strings.Index(text, "Cnry9"+place+"9"); !slices.Contains(allowed, place) {
			t.Errorf("%s gives away the credential in %s: %s", where, place, text[max(at-150, 0):min(at+80, len(text))])
		}
	}
}

// withoutBodies returns a plan's JSON or YAML without the steps' bodies, and the places whose canaries are in those.
func withoutBodies(t *testing.T, text string) (rest string, places []string) {
	t.Helper()
	var document map[string]any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"steps", "deferred"} {
		steps, _ := document[key].([]any)
		for _, step := range steps {
			places = append(places, canaries(fmt.Sprint(step.(map[string]any)["body"]))...)
			delete(step.(map[string]any), "body")
		}
	}
	data, _ := json.MarshalIndent(document, "", " ")
	return string(data), places
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, dir+string(filepath.Separator))] = read(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// written names the places that a write has to repeat. docs/credentials.md lists where they stay.
var written = []string{"config", "providerSpec"}

func TestCredentialsStayWhereTheDocsSay(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			machines := regexp.MustCompile(`(?m)^( +)instanceType: .*\n`).ReplaceAllString(read(t, sample+"/03-machines.yaml"),
				"$0${1}userData: <providerSpec>\n${1}bootURL: https://me:<providerSpec>@example.com\n")
			input := []string{"-f", "testdata/credentials/layout.yaml", "--token", plant(r, "<flag>"), "--proxy-url", plant(r, "http://<flag>@proxy.invalid")}
			from := []string{"--from", sample, "--from", write(t, plant(r, machines)),
				"--from", write(t, plant(r, read(t, "testdata/credentials/objects.yaml"))), "--from", write(t, plantedConfig(r, ""))}

			for command, formats := range map[string]string{
				"plan --diff --out DIR/plan.json":             "text json yaml html",
				"revert --dry-run --all --diff":               "text json yaml",
				"audit":                                       "text json yaml html junit csv",
				"status":                                      "text json yaml",
				"explain pod/shop/job":                        "text json yaml",
				"explain node/ip-10-0-12-22.ec2.internal":     "text json yaml",
				"render --out DIR/git":                        "text json yaml",
				"render --out DIR/acm --format acm --image a": "text json yaml",
				"init":                             "",
				"snapshot --out DIR/snapshot.json": "",
			} {
				for format := range strings.SplitSeq(formats, " ") {
					args := slices.Concat(strings.Fields(strings.ReplaceAll(command, "DIR", dir)), input, from)
					if command == "init" || args[0] == "revert" {
						args = slices.DeleteFunc(args, func(arg string) bool { return slices.Contains(input[:2], arg) })
					}
					if format != "" {
						args = append(args, "-o", format)
					}
					code, stdout, stderr := outputs(t, args...)
					where := command + " -o " + format
					if code > 1 || stdout+stderr == "" {
						t.Fatalf("%s: exit code %d\n%s", where, code, stderr)
					}
					if (args[0] == "plan" || args[0] == "revert") && (format == "json" || format == "yaml") {
						var places []string
						stdout, places = withoutBodies(t, stdout)
						if slices.Sort(places); args[0] == "plan" && !slices.Equal(slices.Compact(places), written) {
							t.Errorf("%s: the bodies hold %v, want %v", where, places, written)
						}
					}
					wantNoCanary(t, where, stdout+stderr)
					if command == "render --out DIR/git" {
						wantWarnings(t, filesIn(t, filepath.Join(dir, "git")), stderr)
					}
				}
			}
			files := filesIn(t, dir)
			for name, text := range files {
				if !strings.HasPrefix(name, "git") {
					wantNoCanary(t, name, text)
				}
			}
			if files["plan.json"] == "" {
				t.Error("no plan was saved")
			}
			wantSameAnswers(t, filepath.Join(dir, "snapshot.json"), from, input[:2]...)
		})
	}
}

// wantWarnings checks that render has named exactly the files that hold a credential.
func wantWarnings(t *testing.T, files map[string]string, stderr string) {
	t.Helper()
	for name, text := range files {
		wantNoCanary(t, name, text, written...)
		if holds, warned := canary.MatchString(text), strings.Contains(stderr, name+" holds what may be credentials"); holds != warned {
			t.Errorf("%s holds a credential: %t; render warns of it: %t", name, holds, warned)
		}
	}
}

// wantSameAnswers checks that a snapshot gives the answers of its source, apart from the bodies and the warnings of them.
func wantSameAnswers(t *testing.T, snapshot string, from []string, flags ...string) {
	t.Helper()
	for _, command := range []string{"audit", "status", "plan", "revert --dry-run --all"} {
		answer := func(from ...string) map[string]any {
			args := append(strings.Fields(command+" -o json"), from...)
			if args[0] != "revert" {
				args = append(args, flags...)
			}
			code, stdout, _ := outputs(t, args...)
			if stdout == "" {
				stdout = "{}"
			}
			text, _ := withoutBodies(t, stdout)
			document := decode[map[string]any](t, text)
			document["code"] = code
			delete(document, "warnings")
			return document
		}
		if diff := cmp.Diff(answer(from...), answer("--from", snapshot)); diff != "" {
			t.Errorf("%s (-source +snapshot):\n%s", command, diff)
		}
	}
}

func TestRefusedConfigGivesNothingAway(t *testing.T) {
	t.Parallel()
	for seed, mistake := range configMistakes {
		config := write(t, plantedConfig(rand.New(rand.NewPCG(uint64(seed), 1)), mistake))
		from := []string{"--from", sample + "/01-cluster.yaml", "--from", sample + "/02-nodes.yaml", "--from", config}
		snapshot := run(t, succeeds, append([]string{"snapshot"}, from...)...)
		wantNoCanary(t, "the snapshot of "+mistake, snapshot)
		wantSameAnswers(t, write(t, snapshot), from)
		for _, command := range []string{"audit", "audit -o junit", "audit -o html", "status", "plan --diff", "plan -o html", "render -o json --out " + t.TempDir()} {
			_, stdout, stderr := outputs(t, append(strings.Fields(command), from...)...)
			if wantNoCanary(t, command+" of "+mistake, stdout+stderr); command == "audit" {
				wantAll(t, stdout, "monitoring-config-invalid")
			}
		}
	}
}

func TestInventoryGivesNothingAway(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(0, 2))
	hosts := strings.NewReplacer(
		"ansible_user=root\n", "ansible_user=root\nansible_become_pass=<inventory>\noreg_auth_password=<inventory>\n"+
			"openshift_master_identity_providers=[{'name': 'ldap', 'bindPassword': '<inventory>'}]\nopenshift_https_proxy=http://me:<inventory>@proxy\n",
		"openshift_node_group_name=", "ansible_ssh_pass=<inventory> anything=<inventory> openshift_node_group_name=",
		"'true'}\n", "'true'}\n# <inventory>\n",
	).Replace(read(t, "../../examples/openshift3/hosts"))
	path := write(t, plant(r, hosts))
	inventory := filepath.Join(filepath.Dir(path), "hosts")
	if err := os.Rename(path, inventory); err != nil {
		t.Fatal(err)
	}
	for command, formats := range map[string]string{
		"plan --diff --nodes ose3-node1.example.com": "text json yaml", "audit": "text json yaml html junit csv", "status": "text json yaml",
	} {
		for format := range strings.FieldsSeq(formats) {
			wantNoCanary(t, command+" -o "+format, run(t, answers, append(strings.Fields(command), "--from", inventory, "-o", format)...))
		}
	}
	wantNoCanary(t, "init", run(t, succeeds, "init", "--from", inventory))
}

func TestErrorsGiveNothingAway(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(0, 3))
	file := func(text string) string { return write(t, plant(r, text)) }
	server := strings.TrimPrefix(serve(t, func(w http.ResponseWriter, request *http.Request) {
		if _, _, ok := request.BasicAuth(); !ok {
			t.Error("the URL's credentials were not sent")
		}
		w.WriteHeader(http.StatusUnauthorized)
	}), "http://")
	kubeconfig := func(cluster string) string {
		return file("{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: " + cluster + "}]}")
	}
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}\n"
	for _, command := range []string{
		"plan --server http://me:<flag>@" + server,
		"apply --yes -o json --server http://<flag>@" + server + "/?token=<flag>",
		"status --server http://me:<flag>%zz@" + server,
		"audit --all-contexts -o html --kubeconfig " + kubeconfig("{server: 'http://me:<kubeconfig>@"+server+"'}"),
		"audit --all-contexts -o json --kubeconfig " + kubeconfig("{server: 'http://"+server+"', proxy-url: 'ftp://me:<kubeconfig>@"+server+"'}"),
		"status --kubeconfig " + file("users: [{user: {token: *<kubeconfig>}}]"),
		"plan -token=<flag>",
		"plan --tokne=<flag>",
		"plan sha256~<flag>",
		"plan --from https://me:<flag>@example.com/dump",
		"plan -f " + file("<layout>"),
		"plan -f " + file("spec: *<layout>"),
		"plan -f " + file("spec: {token:<layout>}"),
		"plan -f " + file("{apiVersion: v1, kind: Secret, stringData: {a: <layout>}}"),
		"apply --yes --plan " + file("kind: *<plan>"),
		"plan --from " + file(configMap+"data: {a: *<dump>}\n"),
		"plan --from " + file(configMap+"data: {a: !!int <dump>}\n"),
		"plan --from " + file(configMap+"data: {a: [<dump>]}\n"),
		"plan --from " + file("[OSEv3:children]\nnodes\n[nodes]\na ansible_ssh_pass='<inventory>\n"),
		"plan --from " + file("[OSEv3:children]\nnodes\n[nodes]\na ansible_ssh_pass=b <inventory>\n"),
		"plan --from " + file("[OSEv3:children]\nnodes\n[OSEv3:vars]\n<inventory>\n"),
	} {
		args := strings.Fields(plant(r, command))
		if !slices.Contains(args, "--kubeconfig") {
			args = slices.Insert(args, 1, "--kubeconfig", os.DevNull)
		}
		code, stdout, stderr := outputs(t, args...)
		if wantNoCanary(t, command, stdout+stderr); code != 2 {
			t.Errorf("%s: exit code %d, want 2", command, code)
		}
	}
}
