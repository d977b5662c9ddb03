package skillfile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
)

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for front, want := range map[string]Front{
		"description: Use when: asked":                                {"folder", "Use when: asked", false},
		"argument-hint: [a] [b]\ndescription: d":                      {"folder", "d", false},
		"description: >-\n  one\n\n  two: #3\nname: n":                {"n", "one two: #3", false},
		"description: |2 # note\n  one\n  name: inner":                {"folder", "one name: inner", false},
		"description:\n  \"on the\n  next line\"":                     {"folder", "on the next line", false},
		"description: starts\nand goes on, unindented":                {"folder", "starts and goes on, unindented", false},
		"description: \"Say \"hi\" twice\"":                           {"folder", `Say "hi" twice`, false},
		"description: \"Quoted\" at first":                            {"folder", `"Quoted" at first`, false},
		"description: 'it''s' # why":                                  {"folder", "it's", false},
		"description: [beta] Fixes issue #12":                         {"folder", "[beta] Fixes issue #12", false},
		"Name: My Skill # old\nDESCRIPTION:d\nwhen_to_use: w":         {"my-skill", "d w", false},
		"  name: n\n  description: d":                                 {"n", "d", false},
		"name: ../../x\ndescription: a\u202eb\U000E0041\x1b":          {"x", "ab", false},
		"metadata:\n\tname: inner\n\tdeep: {a: [1}\ndescription: d":   {"folder", "d", false},
		`{"name": "n", "description": "d"}`:                           {"n", "d", false},
		"description: d\ndisable-model-invocation: True # only by me": {"folder", "d", true},
		"name: 表格": {"表格", "First paragraph.", false},
	} {
		text := "---\n" + front + "\n---\n# Title\n\nFirst\nparagraph.\n\nMore.\n"
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{text, "\uFEFF\n" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), "<!-- licence -->\n" + text, utf16} {
			if got, body, err := Parse("Folder", saved); got != want || err != nil || !strings.HasPrefix(body, "# Title\n") {
				t.Errorf("%q gives %+v, %q, %v", saved, got, body, err)
			}
		}
	}
}

// Whatever a YAML library writes must be read back as it would read it.
func TestValidYAMLReadsAsYAML(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word", " ", ": ", " #", "\n", `"`, "'", `\`, "[", "{", "|", ">", "- ", "é", "name: x", "null", strings.Repeat("long ", 20)}
	for range 2000 {
		var description string
		for range 1 + random.IntN(8) {
			description += pieces[random.IntN(len(pieces))]
		}
		front, _ := yaml.Marshal(map[string]string{"description": description, "name": "n"})
		want := OneLine(description)
		if want == "" {
			continue
		} else if got, _, err := Parse("f", "---\n"+string(front)+"---\n"); got != (Front{Name: "n", Description: want}) {
			t.Fatalf("%q gives %+v, %v", front, got, err)
		}
		draft, _ := Draft("n", description, "Body.")
		if got, body, err := Parse("f", draft); got.Description != want || body != "Body." {
			t.Fatalf("%q gives %+v, %v", draft, got, err)
		}
	}
}

// Work that grew with the square of these would take minutes.
func TestTheLargestFrontMatter(t *testing.T) {
	var keys strings.Builder
	for i := range 90_000 {
		fmt.Fprintf(&keys, "k%d: 1,\n", i)
	}
	for _, front := range []string{"name: n\ndescription:\n" + strings.Repeat("a\n", maxBytes/2), "{" + keys.String() + "name: n}"} {
		if got, _, err := Parse("f", "---\n"+front+"\n---\nBody."); got.Name != "n" || err != nil {
			t.Errorf("%.20q gives %q, %v", front, got.Name, err)
		}
	}
}

// Whatever loads fits one line of a prompt, has a name that is safe for a folder, and survives being saved again.
func FuzzParse(f *testing.F) {
	for _, front := range []string{"name: N\ndescription: a: b", "description: >-\n  a\n  b", `description: "a\n\"b"`, "description: 'a''b' # c", "{name: n, description: [d]}", ""} {
		f.Add("---\n" + front + "\n---\n# Title\nBody.")
	}
	f.Add("\xff\xfeA\x00")
	f.Add("<!-- c -->\r\n---\r\nwhen_to_use: w\r\n---")
	f.Fuzz(func(t *testing.T, text string) {
		got, _, err := Parse("folder", text)
		if err != nil {
			return
		}
		if !filepath.IsLocal(got.Name) || strings.ContainsAny(got.Name, `./\ `) || Normalise(got.Name) != got.Name {
			t.Fatalf("the name is %q", got.Name)
		} else if line := got.Description; line == "" || len(line) > MaxDescription+len("…") || !utf8.ValidString(line) || strings.ContainsAny(line, "\n\r\x1b\u2028\u202e") {
			t.Fatalf("the description is %q", line)
		}
		draft, _ := Draft(got.Name, got.Description, "Body.")
		if again, body, err := Parse("other", draft); again.Name != got.Name || again.Description != OneLine(got.Description) || body != "Body." {
			t.Fatalf("%+v is saved as %q, which gives %+v, %v", got, draft, again, err)
		}
	})
}

func TestALoneFileNamesItsSkill(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "Deploy.md"), []byte("Ships it."), 0o600); err != nil {
		t.Fatal(err)
	} else if found, skipped := Read(dir, []string{"Deploy.md"}); len(found) != 1 || found[0].Name != "deploy" {
		t.Errorf("got %+v, %+v", found, skipped)
	}
}

func TestScan(t *testing.T) {
	work, _ := filepath.EvalSymlinks(t.TempDir())
	for path, text := range map[string]string{
		"root/a/SKILL.md": "A.", "root/a/inner/SKILL.md": "Part of a.", "root/group/b/skill.md": "B.", "root/.hidden/SKILL.md": "No.",
		"root/long/SKILL.md":  "---\nmetadata: " + strings.Repeat("x", 3*headBytes) + "\ndescription: Long.\n---\n",
		"root/empty/SKILL.md": "", "root/loose.md": "Loose.", "root/README.md": "", "root/bare/notes.txt": "", "root/leak/x": "",
		"root/huge/SKILL.md": "---\ndescription: Huge.\n---\n" + strings.Repeat("x", maxBytes),
		"elsewhere/SKILL.md": "Linked.", "key": "secret",
	} {
		path = filepath.Join(work, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal(path, err)
		}
	}
	for link, target := range map[string]string{"linked": "../elsewhere", "twice": "a", "group/loop": "..", "dangling": "gone", "leak/SKILL.md": "../../key"} {
		if err := os.Symlink(target, filepath.Join(work, "root", link)); err != nil {
			t.Skip(err)
		}
	}
	found, skipped := Scan(filepath.Join(work, "root"), false)
	var got []string
	for _, skill := range found {
		got = append(got, skill.Name+" "+skill.Description)
	}
	for _, skip := range skipped {
		got = append(got, fmt.Sprintf("%s: %.13s", filepath.ToSlash(strings.TrimPrefix(skip.Path, work)), skip.Reason))
	}
	want := []string{
		"a A.", "linked Linked.", "long Long.", "b B.",
		"/root/dangling: it is a link ", "/root/loose.md: a skill is a ", "/root/bare: it has no SKI", "/root/empty/SKILL.md: it has no des",
		"/root/huge/SKILL.md: it is larger ", "/root/leak/SKILL.md: it is a link ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
