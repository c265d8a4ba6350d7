package inventory

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// HeadSize is the number of bytes from the start of a file that Recognize needs.
const HeadSize = 256 << 10

type format int

const (
	unknownFormat format = iota
	iniFormat
	yamlFormat
	listingFormat // the output of `ansible-inventory --list`
	vaultFormat
)

var (
	commentLines = regexp.MustCompile(`(?m)^[ \t]*(?:[#;%].*|---[ \t]*(?:#.*)?)$|[ \t]#.*$`)
	// structuredStart matches the start of YAML or JSON: a key, a list item, or a bracket that does not open an INI section.
	structuredStart  = regexp.MustCompile(`^(?:[^\s\[]+[ \t]*:(?:\s|$)|-\s|\{|\[\s*[\[\]{"])`)
	iniSectionHeader = regexp.MustCompile(`(?m)^[ \t]*\[[\w.-]+:(?:vars|children)\]|^[ \t]*\[(?:OSEv3|masters|nodes|etcd)\b`)
	// yamlGroupStart matches group names followed by a key that only a group has. No Kubernetes manifest starts that way.
	yamlGroupStart = regexp.MustCompile(
		`^\{?(?:\s*["']?[\w.-]+["']?\s*:\s*(?:&\S+\s+)?(?:\{\s*\},?|\{)?)+\s*["']?(?:hosts|children|vars|hostvars)["']?\s*:`)
	manifestKey = regexp.MustCompile(`(?m)^(?:apiVersion|kind):`)
	metaKey     = regexp.MustCompile(`"_meta"\s*:`)

	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// decodeText converts a file to UTF-8 text whose lines end in \n.
func decodeText(data []byte) string {
	text, _ := io.ReadAll(yamldoc.NewTextReader(bytes.NewReader(data))) // Reading from memory cannot fail.
	return newlines.Replace(string(text))
}

// LooksLikeInventory reports whether the first bytes of a file are the start of an inventory, and not of manifests or an archive.
func LooksLikeInventory(head []byte) bool { return formatOf(decodeText(head)) != unknownFormat }

func formatOf(text string) format {
	head := text[:min(len(text), HeadSize)]
	if strings.HasPrefix(head, "$ANSIBLE_VAULT;") {
		return vaultFormat
	} else if strings.Contains(head, "\x00") {
		return unknownFormat
	}
	head = strings.TrimSpace(commentLines.ReplaceAllString(head, ""))
	switch {
	case !structuredStart.MatchString(head) && iniSectionHeader.MatchString(head):
		return iniFormat
	case !yamlGroupStart.MatchString(head) || manifestKey.MatchString(head):
		return unknownFormat
	case head[0] == '{' && metaKey.MatchString(text):
		return listingFormat
	}
	return yamlFormat
}
