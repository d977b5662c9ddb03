package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"orkas/events"
	"orkas/sandbox"
)

var jobsSignature = Signature{
	Name:        "jobs",
	Description: "List the workspace's background commands, or stop one.",
	Params:      []Param{{Name: "stop", Type: "string", Description: "A job's id", Optional: true}},
}

type jobsArgs struct {
	Stop string `json:"stop"`
}

func jobs(_ context.Context, w *Workspace, args jobsArgs) (Result, error) {
	var lines []string
	for _, job := range w.Jobs.Jobs() {
		if job.Workspace != w.Files.Workspace {
			continue
		} else if job.ID == args.Stop {
			return Result{Text: "Stopped " + job.ID + "."}, w.Jobs.Stop(job.ID)
		}
		lines = append(lines, fmt.Sprintf("%s, %s, log %s: %s", job.ID, job.State(), job.Log, events.Headline(job.Command, 200)))
	}
	if args.Stop != "" {
		return Result{}, fmt.Errorf("this workspace has no job %q: call jobs without stop to see the ids", args.Stop)
	}
	return Result{Text: cmp.Or(strings.Join(lines, "\n"), "There are no background commands.")}, nil
}

func (w *Workspace) hasJob() bool {
	return slices.ContainsFunc(w.Jobs.Jobs(), func(job sandbox.Job) bool { return job.Running && job.Workspace == w.Files.Workspace })
}
