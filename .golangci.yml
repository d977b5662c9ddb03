version: "2"

run:
  build-tags: [live, browser, interop]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, modernize, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    # Imports point one way:
    # events < journal, projections, providers, sandbox < engine, tools < actors < host < cmd
    depguard:
      rules:
        events:
          list-mode: lax
          files: ["${base-path}/events/**"]
          deny:
            - {pkg: orkas/, desc: events imports nothing of ours}
        foundations:
          list-mode: lax
          files: ["${base-path}/journal/**", "${base-path}/projections/**", "${base-path}/providers/**", "${base-path}/sandbox/**"]
          allow: [orkas/events, orkas/sandbox/risk]
          deny:
            - {pkg: orkas/, desc: this layer stands on events alone}
        engine:
          list-mode: strict
          files: ["${base-path}/internal/engine/**"]
          allow: [$gostd, orkas/events, orkas/providers]
        tools:
          list-mode: lax
          files: ["${base-path}/internal/tools/**"]
          allow: [orkas/events, orkas/providers, orkas/sandbox, orkas/internal/documents, orkas/internal/fetch, orkas/internal/grep, orkas/internal/tree, orkas/internal/undo]
          deny:
            - {pkg: orkas/, desc: tools know nothing of the chat}
        plumbing:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/host/**"]
          deny:
            - {pkg: orkas/actors, desc: only the host wires actors}
            - {pkg: orkas/internal/host, desc: only cmd starts a host}
        actors:
          list-mode: lax
          files: ["${base-path}/actors/**", "${base-path}/internal/agent/**", "${base-path}/internal/seat/**"]
          deny:
            - {pkg: orkas/actors, desc: actors talk only through the chat}
            - {pkg: orkas/internal/host, desc: actors are below the host}
            - {pkg: orkas/internal/client, desc: actors are below the clients}
        commands:
          list-mode: lax
          files: ["${base-path}/cmd/**", "${base-path}/internal/client/**"]
          deny:
            - {pkg: orkas/actors, desc: a front end is a thin client}
            - {pkg: orkas/journal, desc: only the host opens the journal}
        processes:
          list-mode: lax
          files: ["!$test", "!${base-path}/sandbox/**", "!${base-path}/scripts/**", "!${base-path}/internal/launcher/**", "!${base-path}/internal/testbinary/**", "!${base-path}/internal/child/child.go", "!${base-path}/internal/client/launch*.go"]
          deny:
            - {pkg: os/exec, desc: commands go through the sandbox's executor}
        scripted:
          list-mode: lax
          files: ["!$test"]
          deny:
            - {pkg: orkas/internal/scripted, desc: the scripted model is for tests}
            - {pkg: orkas/internal/testbinary, desc: it starts a process outside the sandbox and is for tests}
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*(Close|RemoveAll)\('

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [orkas]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
