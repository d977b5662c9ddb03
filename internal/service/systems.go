package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

const unit = `[Unit]
Description=Orkas host, which runs schedules

[Service]
ExecStart=":%s" service run
Environment="ORKAS_HOME=%s"
StandardError=append:%s
Restart=always
RestartSec=5

[Install]
WantedBy=default.target
`

func (s *Service) useSystemd() {
	settings := s.environ.Get("XDG_CONFIG_HOME")
	if !filepath.IsAbs(settings) {
		settings = filepath.Join(s.environ.UserHome(), ".config")
	}
	s.Name += ".service"
	s.Path = filepath.Join(settings, "systemd", "user", s.Name)
	systemctl := func(words ...string) []string { return append([]string{"systemctl", "--user"}, words...) }
	s.manager = manager{
		start: [][]string{systemctl("daemon-reload"), systemctl("enable", "--now", s.Name)},
		stop:  [][]string{systemctl("disable", "--now", s.Name)}, forget: [][]string{systemctl("daemon-reload")},
		probe: systemctl("is-active", s.Name), running: "active",
		define: func(executable string) (string, error) {
			if strings.ContainsAny(executable, `"'\`) || strings.ContainsFunc(executable+string(s.home), unicode.IsControl) {
				return "", fmt.Errorf("systemd cannot take the path %q or %q: move it to one without quotes, backslashes or line ends", executable, s.home)
			}
			plain, quoted := strings.NewReplacer("%", "%%"), strings.NewReplacer("%", "%%", `\`, `\\`, `"`, `\"`)
			return fmt.Sprintf(unit, plain.Replace(executable), quoted.Replace(string(s.home)), plain.Replace(s.home.Log())), nil
		},
	}
}

const agent = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array><string>%s</string><string>service</string><string>run</string></array>
  <key>EnvironmentVariables</key><dict><key>ORKAS_HOME</key><string>%s</string></dict>
  <key>StandardErrorPath</key><string>%s</string>
  <key>KeepAlive</key><true/>
</dict>
</plist>
`

func (s *Service) useLaunchd() {
	s.Name = "local." + s.Name
	s.Path = filepath.Join(s.environ.UserHome(), "Library", "LaunchAgents", s.Name+".plist")
	domain := fmt.Sprint("gui/", os.Getuid())
	target := domain + "/" + s.Name
	s.manager = manager{
		start: [][]string{{"launchctl", "enable", target}, {"launchctl", "bootstrap", domain, s.Path}},
		stop:  [][]string{{"launchctl", "bootout", target}},
		probe: []string{"launchctl", "print", target}, running: "state = running",
		define: func(executable string) (string, error) {
			return fmt.Sprintf(agent, s.Name, html.EscapeString(executable), html.EscapeString(string(s.home)), html.EscapeString(s.home.Log())), nil
		},
	}
}
