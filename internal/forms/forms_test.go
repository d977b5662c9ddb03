package forms

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestFill(t *testing.T) {
	const form = `["city", {"name":"nights","type":"integer"}, {"name":"room","options":["Single","Double"]}, {"name":"pets","label":"Any pets","type":"bool","required":false}]`
	const whole = `{"city":"Rome, Italy","nights":3,"room":"Double"`
	for _, test := range []struct{ form, answer, want string }{
		{form, "city=Rome, Italy, nights=3; room=double", whole + "}"},
		{form, "City: Rome, Italy\r\nNights: 3\r\nRoom: Double\r\nAny pets: no\r\n", whole + `,"pets":false}`},
		{form, `{"room":"Double","nights":"3","city":"Rome, Italy","pets":true}`, whole + `,"pets":true}`},
		{form, "whichever is cheapest, in any city: you choose", ""},
		{form, "city=Rome nights=three room=Double", "nights must be a number"},
		{form, "city=Rome nights=1,5 room=Double", "nights must be a number"},
		{form, "city=Rome nights=3 room=Suite", "room must be one of: Single, Double"},
		{form, "city=Rome", "nights needs a value"},
		{`[{"name":"id","type":"number"}]`, " 12345678901234567890 ", `{"id":12345678901234567890}`},
		{`["note"]`, "a=b: c", `{"note":"a=b: c"}`},
		{`[]`, "anything", ""},
		{`["a","A"]`, "", "a name of its own"},
		{`[{"name":"a","type":"date"}]`, "", "must be text, number"},
	} {
		var specs []Spec
		if err := json.Unmarshal([]byte(test.form), &specs); err != nil {
			t.Fatal(err)
		}
		got := ""
		fields, err := Fields(specs)
		if err == nil {
			got, err = Fill(fields, test.answer)
		}
		if err == nil && got != test.want || err != nil && (test.want == "" || !strings.Contains(fmt.Sprint(err), test.want)) {
			t.Errorf("%q: got %s, %v", test.answer, got, err)
		}
	}
}
