package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A host runs so many jobs at once, and remembers so many in all.
const (
	maxRunningJobs = 16
	rememberedJobs = 64
)

// Job is a background command. It runs until every process that it started has ended.
type Job struct {
	ID           string    `json:"id"`
	Conversation string    `json:"conversation"`
	Workspace    string    `json:"workspace"`
	Command      string    `json:"command"`
	Started      time.Time `json:"started"`
	Running      bool      `json:"running"`
	// ExitCode is the shell's, or that of a killed one if the job was stopped.
	ExitCode int    `json:"exit_code"`
	Log      string `json:"log"`
}

// State says whether the job runs, or how it ended.
func (j Job) State() string {
	if j.Running {
		return "running"
	}
	return fmt.Sprint("exit status ", j.ExitCode)
}

type job struct {
	Job
	cell    *cellLink
	stopped bool
	done    chan struct{}
}

// Jobs returns the running jobs and the latest that have ended, oldest first.
func (s *Shells) Jobs() (jobs []Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		jobs = append(jobs, j.Job)
	}
	return jobs
}

// Busy reports whether a job is running.
func (s *Shells) Busy() bool {
	return slices.ContainsFunc(s.Jobs(), func(j Job) bool { return j.Running })
}

// Stop kills a job's processes, and waits for that. A job that has ended is no error.
func (s *Shells) Stop(id string) error {
	s.mu.Lock()
	i := slices.IndexFunc(s.jobs, func(j *job) bool { return j.ID == id })
	if i < 0 {
		s.mu.Unlock()
		return fmt.Errorf("there is no job %q: list the jobs to see their ids", id)
	}
	j := s.jobs[i]
	j.stopped = true
	s.mu.Unlock()
	j.cell.close()
	<-j.done
	return nil
}

// Forget stops a conversation's jobs and removes its logs.
func (s *Shells) Forget(conversation string) (err error) {
	for _, j := range s.Jobs() {
		if j.Conversation == conversation {
			_ = s.Stop(j.ID) // it may have been forgotten meanwhile
		}
	}
	s.mu.Lock()
	s.jobs = slices.DeleteFunc(s.jobs, func(j *job) bool { return j.Conversation == conversation })
	s.mu.Unlock()
	logs, _ := fs.Glob(os.DirFS(s.scratch), outputFolder+"/*/"+conversation+"-*")
	for _, log := range logs {
		err = errors.Join(err, os.Remove(filepath.Join(s.scratch, log)))
	}
	return err
}

// startJob takes over cell.
func (s *Shells) startJob(cell *cellLink, command Command, conversation string) (Result, error) {
	id := newName("job")
	j := &job{cell: cell, done: make(chan struct{}), Job: Job{
		ID: id, Conversation: conversation, Workspace: cell.site.workspace, Command: command.Line,
		Started: time.Now(), Running: true, Log: filepath.Join(cell.site.outputs, conversation+"-"+id+".log"),
	}}
	if err := s.admit(j); err != nil {
		cell.close()
		return Result{}, err
	}
	_, reports := cell.keeper.send(order{Cell: cell.id, Command: &command, Log: j.Log})
	if _, err := cell.keeper.await(reports); err != nil {
		s.finish(j, killedCode)
		return Result{}, err
	}
	go func() {
		result, err := cell.keeper.await(reports)
		if err != nil {
			result.ExitCode = killedCode
		}
		s.finish(j, result.ExitCode)
	}()
	return Result{Job: id, Log: j.Log}, nil
}

func (s *Shells) admit(j *job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := 0
	for _, other := range s.jobs {
		if other.Running {
			running++
		}
	}
	switch {
	case s.closed || j.cell.site.users == 0:
		return errTurnOver
	case running >= maxRunningJobs:
		return fmt.Errorf("%d background commands are running, which is the limit: stop one first", running)
	case len(s.jobs) >= rememberedJobs:
		oldest := slices.IndexFunc(s.jobs, func(j *job) bool { return !j.Running })
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
	j.cell.site.users++
	s.jobs = append(s.jobs, j)
	return nil
}

func (s *Shells) finish(j *job, exitCode int) {
	j.cell.close()
	s.leave(j.cell.site)
	s.mu.Lock()
	defer s.mu.Unlock()
	if j.Running, j.ExitCode = false, exitCode; j.stopped {
		j.ExitCode = killedCode
	}
	close(j.done)
}
