package fetch

import (
	"net/url"
	"strings"
	"testing"
)

var pageURL = &url.URL{Scheme: "https", Host: "a.example", Path: "/docs/page"}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		`<header>Site</header><nav>Menu</nav><script>x()</script><style>p{}</style><p>a<!-- b -->c<footer>Legal</footer>`: "ac",

		`<p>Menu</p><main><header>By us</header><h2>Use<a href="#use">¶</a></h2><aside>Note</aside></main>`: "By us\n\n## Use\n\nNote",

		`<main></main><noscript><p>Text</noscript>`:                         "Text",
		`<a href="../x?a=1" title=t>x</a> <a href="javascript:y()">y</a>`:   "[x](https://a.example/x?a=1) y",
		`<base href="/v2/"><img src=a.png alt=A><img src=b.png>`:            "![A](https://a.example/v2/a.png)",
		`<img src="data:image/png;base64,AAAA" alt=Chart>`:                  "Chart",
		`<p>snake_case * Vec&lt;T&gt; &amp; &amp;lt; <code>a &lt; b</code>`: "snake_case * Vec<T> & &lt; `a < b`",
		"<pre><code class=language-go>if a {\r\n\t<b>b()</b>\r\n}</code>":   "```go\nif a {\n\tb()\n}\n```",
		"<pre><code>a</code><code>b</code></pre>":                           "```\na\nb\n```",
		`<ol start=3><li>a<ul><li>b</ul><li>c</ol>`:                         "3. a\n   \n   - b\n4. c",
		`<table><tr><th>a<th>b<tr><td>1|2<td>3<tr><td colspan=2>4</table>`:  "| a | b |\n|---|---|\n| 1\\|2 | 3 |\n| 4 |  |",
		`<table><tr><td><h1>a</h1><td>b<td>c</table>`:                       "# a\n\nb\n\nc",
		`<table><tr><td colspan=999999999 rowspan=999999999>a<td>b</table>`: "a\n\nb",
	} {
		title, got, err := markdown("<title> A\n title</title>"+source, pageURL)
		if err != nil || got != want || title != "A title" {
			t.Errorf("%s:\ngot  %q, %q, %v\nwant %q", source, got, title, err, want)
		}
	}
}

func TestMarkdownStaysInProportion(t *testing.T) {
	for name, source := range map[string]string{
		"quotes": strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>word", 1000),
		"lists":  strings.Repeat("<ul><li>", 200) + strings.Repeat("<p>word", 1000),
		"links":  `<base href="/` + strings.Repeat("a", 10_000) + `/">` + strings.Repeat("<a href=b>word</a>", 1000),
		"grid":   "<table><tr>" + strings.Repeat("<td>", 1000) + strings.Repeat("<tr><td>word", 1000),
	} {
		_, got, err := markdown(source, pageURL)
		if err != nil || len(got) > 20*len(source) || strings.Count(got, "word") != 1000 {
			t.Errorf("%s: %d bytes from %d, %v", name, len(got), len(source), err)
		}
	}
}

func BenchmarkMarkdown(b *testing.B) {
	source := strings.Repeat(`<h2>Title</h2><p>Some <b>text</b> with a <a href="x">link</a> and <code>code</code>.<ul><li>a<li>b</ul>`, 1000)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		if _, _, err := markdown(source, pageURL); err != nil {
			b.Fatal(err)
		}
	}
}
