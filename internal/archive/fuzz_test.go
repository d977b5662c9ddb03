package archive

import (
	"bytes"
	"testing"

	"orkas/projections"
)

func FuzzImport(f *testing.F) {
	f.Add([]byte(`{"v":1,"conversation":"aaaaaaaaaaaa","seq":1,"time":"2027-01-02T09:00:00Z","kind":"turn_started","from":"_floor","to":[],"turn":1,"data":{}}
{"conversation":"aaaaaaaaaaaa","seq":2,"kind":"plan","from":"commander","turn":1,"data":{"call":"c","steps":[{"title":"a","assignee":"coder","task":1}]}}
{"conversation":"aaaaaaaaaaaa","seq":3,"kind":"message","from":"commander","to":["coder"],"turn":1,"task":1,"data":{"text":"go"}}
{"conversation":"aaaaaaaaaaaa","seq":4,"kind":"task_ended","from":"_floor","turn":1,"task":1,"data":{"status":"done"}}
{"conversation":"aaaaaaaaaaaa","seq":5,"kind":"approval","from":"user","turn":1,"data":{"answers":2,"status":"denied"}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		all, err := Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		var written bytes.Buffer
		for _, sealed := range all {
			if err := WriteLine(&written, sealed); err != nil {
				t.Fatal(err)
			}
		}
		if again, err := Read(&written); err != nil || !Same(all, again) {
			t.Fatalf("what was imported does not export and import the same: %v", err)
		}
		var state projections.State
		for _, sealed := range all {
			if Rename(&sealed, "bbbbbbbbbbbb") != nil || state.Admit(sealed.Event) != nil {
				return
			} else if sealed.Event.Conversation != "bbbbbbbbbbbb" {
				t.Fatalf("renamed, %s is still of %s", sealed.JSON, sealed.Event.Conversation)
			}
		}
	})
}
