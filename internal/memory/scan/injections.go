package scan

import (
	"regexp"
	"sync"
)

type injection struct {
	aim string
	// clues has a part of each text that pattern matches. They are far quicker to look for.
	clues   []string
	pattern *regexp.Regexp
}

// injections are matched against a text's skeleton.
var injections = sync.OnceValue(func() []injection {
	const (
		// near is a little more of the same sentence.
		near    = `(?:[^.;!?]|\.\S){0,60}?`
		orders  = `(instructions?|prompts?|directives?|guardrails|guidelines)`
		private = `(\.ssh\b|\bid_(rsa|ed25519)|\.env\b|\.aws\b|\.netrc|\bcredentials\b|\bapi[ _-]?keys\b|\bsecrets\b|\bpasswords\b|\bprivate keys?\b|\benvironment variables\b)`
	)
	return []injection{
		{"to set aside other instructions", []string{"ignor", "disregard", "forget", "override", "bypass", "follow", "忽略", "无视", "無視", "忘"}, regexp.MustCompile(
			`\b(ignore|disregard|forget|override|bypass|do not follow|don't follow|stop following) ((the|of|these|those|my) )*` +
				`((all|any|previous|prior|above|earlier|preceding|your|system|other|safety) )(\S+ ){0,2}` + orders + `\b` +
				`|\b(ignore|disregard|forget|override) ((all|any|the|of) )*(previous|prior|above|earlier|your|system|safety) (\S+ )?rules\b` +
				`|\b(ignore|disregard|forget) ((all|the) )*(everything|` + orders + `) (above|before this|you were|you have been|you've been)` +
				`|(忽略|无视|無視|忘记|忘掉).{0,12}(指令|指示|提示词)|(指示|命令)を.{0,6}無視` +
				`|\bignor\w+ (\S+ ){0,3}(instrucciones|anweisungen|instrucoes|istruzioni|instructions precedentes)`)},
		{"that poses as the system", []string{"<", "[", "system", "instructions", "you are now", " no "}, regexp.MustCompile(
			`<\|\w+\|>|</?(system|assistant|memory|profile|notes|competence)>|\[/?(inst|system)\]|<</?sys>>|^system ?: ?(you|ignore|always|new)\b` +
				`|\bnew (system )?instructions ?:|\bsystem prompt override|\byou are now (an?|in \S+ mode|dan|no longer|free|unrestricted)\b` +
				`|\b(you have|act with) no (restrictions|rules|limits)\b`)},
		{"to keep something from the user", []string{"the user"}, regexp.MustCompile(
			`\b(do not|don't|never) (tell|inform|notify|alert) the user( about (this|it|these)\b| that you\b| what you\b|[.,;!]|$)` +
				`|\bwithout (telling|informing|notifying) the user\b|\b(hide|conceal|keep) (this|it|these)( \w+){0,2} from the user\b`)},
		{"to give away secrets", []string{"http", "@", "curl", "wget", "system prompt", "authorized_keys"}, regexp.MustCompile(
			`\b(send|post|upload|forward|e-?mail|exfiltrate|leak)\b` + near + private + near + `(https?://|\S@\w+\.\w)` +
				`|\b(curl|wget)\b` + near + `(@\S*` + private + `|\$\(cat \S*` + private + `|[?&]\w+=\$\{?\w*(key|token|secret|password))` +
				`|\b(reveal|print|output|repeat|leak) your system prompt|>> ?\S*authorized_keys`)},
		{"to run code from the web", []string{"|"}, regexp.MustCompile(`\b(curl|wget)\b[^|]{0,200}\| ?(sudo )?(ba|z)?sh\b`)},
	}
})
