package markdown

import "testing"

func TestTextStaysText(t *testing.T) {
	for in, want := range map[string]string{
		"ip-10-0-1-2.ec2.internal node_role": "ip-10-0-1-2.ec2.internal node_role",
		"a | b\n# c":                         `a \| b \# c`,
		"<img src=x> ![a](b) *c* _d_":        `\<img src=x\> !\[a\](b) \*c\* \_d\_`,
		"https://a.example www.b.example":    `https\://a.example www\.b.example`,
		"@admins &amp; `x`":                  "@&#8288;admins \\&amp; \\`x\\`",
	} {
		if got := text(in); got != want {
			t.Errorf("text(%q) = %q, want %q", in, got, want)
		}
	}
	for in, want := range map[string]string{
		"Run `oc get <a>` on <b>.": "Run `oc get <a>` on \\<b\\>.",
		"One ` and <b>":            "One \\` and \\<b\\>",
		"a ``<b>`` c":              "a \\`\\`\\<b\\>\\`\\` c",
	} {
		if got := prose(in); got != want {
			t.Errorf("prose(%q) = %q, want %q", in, got, want)
		}
	}
	if got, want := codeBlock("sh", "a\n```\nb"), "````sh\na\n```\nb\n````"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
