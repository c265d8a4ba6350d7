//go:build unix

package htmlpage

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer server.Close()
	image := `<img src="` + server.URL + `/image">`
	markup := `"'></title></style></svg>` + image + `<script>document.title='ran'</script>`
	pages := pagesWithText(t, markup)
	bypassPolicy := func(t *testing.T, bypass bool) { b.call(t, "Page.setBypassCSP", params{"enabled": bypass}) }
	b.call(t, "Emulation.setDeviceMetricsOverride", params{"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false})

	for name, page := range pages {
		t.Run(name+" requests nothing, shows markup as text and fits a phone", func(t *testing.T) {
			bypassPolicy(t, true) // The page must be safe without it.
			b.open(t, page)
			b.eval(t, `document.querySelectorAll("details").forEach(d => d.open = true)`)
			if text := b.eval(t, "document.body.innerText"); !strings.Contains(text, markup) {
				t.Errorf("the name is not in the page's text:\n%s", text)
			}
			if n := b.eval(t, `document.querySelectorAll("img, script").length`); n != "0" {
				t.Errorf("the name became %s elements", n)
			}
			if len(b.requests) > 0 || hits.Load() > 0 {
				t.Errorf("the page asked for %q", b.requests)
			}
			if excess := b.eval(t, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); excess != "0" {
				t.Errorf("the page is %s pixels too wide", excess)
			}
		})
	}

	t.Run("the policy stops a request that would otherwise be seen", func(t *testing.T) {
		page := strings.Replace(pages["audit"], "<main>", "<main>"+image, 1)
		bypassPolicy(t, true)
		if b.open(t, page); len(b.requests) != 1 || hits.Swap(0) != 1 {
			t.Fatalf("the test does not see requests: %q", b.requests)
		}
		bypassPolicy(t, false)
		if b.open(t, page); hits.Load() != 0 {
			t.Error("the image was fetched")
		}
	})

	bypassPolicy(t, false)

	t.Run("dark mode is dark, and a printout is white with every section open", func(t *testing.T) {
		b.open(t, pages["fleet"])
		for _, c := range []struct{ media, scheme, want string }{
			{"screen", "light", "rgb(245, 246, 248) false"},
			{"screen", "dark", "rgb(16, 19, 24) false"},
			{"print", "dark", "rgb(255, 255, 255) true"},
		} {
			b.call(t, "Emulation.setEmulatedMedia", params{"media": c.media, "features": []params{{"name": "prefers-color-scheme", "value": c.scheme}}})
			got := b.eval(t, `getComputedStyle(document.body).backgroundColor + " " + document.querySelector(".member table").checkVisibility()`)
			if got != c.want {
				t.Errorf("%s, %s: got %s, want %s", c.media, c.scheme, got, c.want)
			}
		}
	})
}
