package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// hiddenNumber stands in for a number, which has to stay one for the configuration to have the same problems.
const (
	hiddenNumber  = "999999999"
	hiddenInteger = int64(999999999)
)

// The keys of the monitoring configurations that hold no credential, in lower case because older operators take any case.
var (
	// publicBlocks are kept with all that is in them.
	publicBlocks = strings.Fields(`nodeselector tolerations topologyspreadconstraints resources volumeclaimtemplate
		externallabels writerelabelconfigs queueconfig metadataconfig collectors additionalresourcelabels`)
	// publicValues are kept unless they look like a credential. A Secret is referred to by its name and key.
	publicValues = strings.Fields(`retention retentionsize loglevel profile collectionprofile enforcedbodysizelimit
		querylogfile evaluationinterval scrapeinterval remotetimeout timeout messageversion apiversion pathprefix scheme
		staticconfigs servername bearertokenfile secrets name key type region scopes noproxy hostport clusterid
		ignorednetworkdevices namespaceswithoutlabelenforcement`)
	// publicURLs are kept if they are an address and a path of plain words.
	publicURLs = strings.Fields(`url proxyurl tokenurl httpproxy httpsproxy telemeterserverurl`)
	// freeForm maps have keys of their owner's choice, which say nothing about the values.
	freeForm = strings.Fields(`headers endpointparams proxyconnectheader`)

	plainURL = regexp.MustCompile(`^(?:https?://)?[\w.:\[\]-]*((?:/[\w-]*)*)$`)
	// boolean has the words that YAML 1.1, and so Kubernetes, reads as one.
	boolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false)$`)
)

// Config hides what may be a credential in a monitoring configuration: every text that is not under a key known to hold
// none, and every comment that is more than plain words. Keys, types and line numbers stay, so the result has the same
// placement and the same problems.
func Config(text string) string { return new(finder).config("", text) }

func (f *finder) config(at, text string) string {
	_, err := yamldoc.Parse(text)
	if err != nil {
		masked := unparsed(text, err)
		if masked != text {
			f.found = append(f.found, Credential{Key: at, value: text})
		}
		return masked
	}
	return f.yaml(at, nil, text)
}

// yaml masks the part of a configuration that is at a path within it.
func (f *finder) yaml(at string, path []string, text string) string {
	tokens, err := yamldoc.Tokenize(text)
	if err != nil {
		return Hidden
	}
	w := configWalker{public: map[*yaml.Node]bool{}, replaced: map[*yaml.Node]string{}}
	w.markPublic(tokens.Root, path, false)
	w.visit(tokens.Root, path, func(path []string, value string) {
		f.found = append(f.found, Credential{Key: at + "[" + join(path) + "]", value: value})
	})
	return tokens.Replace(w.replaced, func(comment string, line int) string {
		if isProse(comment) {
			return comment
		}
		f.found = append(f.found, Credential{Key: fmt.Sprintf("%s[the comment on line %d]", at, line), Comment: true, value: comment})
		return hiddenComment
	})
}

const hiddenComment = "# " + Hidden

type configWalker struct {
	// public has the nodes that are in a public block, be it through an alias.
	public   map[*yaml.Node]bool
	replaced map[*yaml.Node]string
}

func (w configWalker) markPublic(n *yaml.Node, path []string, public bool) {
	if w.public[n] {
		return
	}
	public = public || anyIn(path, publicBlocks) && !slices.ContainsFunc(path, isCredentialName)
	if w.public[n] = public; public && n.Alias != nil {
		w.markPublic(n.Alias, path, true)
	}
	for i, child := range n.Content {
		w.markPublic(child, childPath(n, i, path), public)
	}
}

func (w configWalker) visit(n *yaml.Node, path []string, found func(path []string, value string)) {
	if w.public[n] {
		return
	}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			w.visit(child, childPath(n, i, path), found)
		} else if key := Key(child.Value); key != child.Value {
			w.replaced[child] = strconv.Quote(key)
			found(childPath(n, i+1, path), child.Value)
		}
	}
	if n.Kind != yaml.ScalarNode || isPublic(n, path) {
		return
	}
	switch found(path, n.Value); {
	case isNumber(n):
		w.replaced[n] = hiddenNumber
	case n.Style == yaml.DoubleQuotedStyle: // The text may be JSON.
		w.replaced[n] = strconv.Quote(Hidden)
	default:
		w.replaced[n] = Hidden
	}
}

// childPath returns the path of a node's child. A key has the path of its mapping.
func childPath(n *yaml.Node, i int, path []string) []string {
	switch {
	case n.Kind == yaml.SequenceNode:
		return append(slices.Clip(path), index(i))
	case i%2 == 1:
		return append(slices.Clip(path), Key(n.Content[i-1].Value))
	}
	return path
}

func isNumber(n *yaml.Node) bool { return n.ShortTag() == "!!int" || n.ShortTag() == "!!float" }

func isPublic(n *yaml.Node, path []string) bool {
	key := ""
	for _, name := range path {
		if !isIndex(name) {
			key = name
		}
	}
	switch tag := n.ShortTag(); {
	case !strings.HasPrefix(tag, "!!"): // A password that starts with "!" is read as a tag.
		return false
	case tag == "!!null", n.Value == "", isHidden(n.Value), n.Style == 0 && boolean.MatchString(n.Value):
		return true
	case anyIn(path, freeForm):
		return false
	case isNumber(n):
		return !isCredentialName(key)
	case anyIn([]string{key}, publicURLs):
		m := plainURL.FindStringSubmatch(n.Value)
		return m != nil && arePlainWords(m[1])
	}
	return anyIn([]string{key}, publicValues) && Text(n.Value) == n.Value
}

func isHidden(value string) bool { return value == Hidden || value == hiddenNumber }

func anyIn(path, keys []string) bool {
	return slices.ContainsFunc(path, func(name string) bool { return slices.Contains(keys, strings.ToLower(name)) })
}

var (
	word         = regexp.MustCompile(`[\pL\pN]+`)
	commentAlarm = regexp.MustCompile(`(?i)` + credentialWords + `|\b(?:keys?|headers?|pass|login)\b|[=@]|(?:\w+[-_+]){3}`)
)

// isProse reports whether a comment is plain words, none of which speaks of a credential.
func isProse(comment string) bool {
	return !commentAlarm.MatchString(comment) && arePlainWords(comment)
}

func arePlainWords(text string) bool {
	return !slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool { return !plainWord.MatchString(w) })
}

// content is a run of text that is neither white space nor YAML's punctuation. A simple escape and a standard
// tag count as punctuation.
var content = regexp.MustCompile(`\\[^xuU]|!!(?:int|float|bool|null|timestamp)\b|[^\s\x60:,'"#&*!|>%@{}\[\]\\?<.-]+`)

// hiddenWord, with a number, stands in for a word of a text that cannot be parsed. Unlike Hidden, it can name an anchor.
const hiddenWord = "hidden"

// unparsed hides a text that cannot be parsed, in which nothing tells a key from a credential. It replaces every word and
// keeps the punctuation, so that the parser stops at the same line for the same reason.
func unparsed(text string, cause error) string {
	names := map[string]string{}
	masked := content.ReplaceAllStringFunc(text, func(w string) string {
		if w[0] == '\\' || w[0] == '!' {
			return w
		}
		if names[w] == "" {
			names[w] = hiddenWord + strconv.Itoa(len(names))
		}
		return names[w]
	})
	if _, err := yamldoc.Parse(masked); err != nil && err.Error() == cause.Error() {
		return masked
	}
	return Hidden
}
