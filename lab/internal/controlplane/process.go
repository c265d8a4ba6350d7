package controlplane

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// ErrStopped marks the error of a program that ended by itself.
var ErrStopped = errors.New("stopped")

// A process is a child whose output goes to a log file.
type process struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
}

func startProcess(dir string, env []string, path string, args ...string) (*process, error) {
	name := filepath.Base(path)
	p := &process{name: name, log: filepath.Join(dir, name+".log"), cmd: exec.Command(path, args...), exited: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	// Nothing is inherited: no proxy, no ambient cluster. Rarer collections trade memory for a faster start.
	p.cmd.Env = append([]string{"GOGC=200"}, env...)
	p.cmd.SysProcAttr = childAttributes()

	started := make(chan error)
	go func() {
		// Linux ties the death signal to the thread that forked, so that thread must outlive the child.
		runtime.LockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait()
		}
	}()
	return p, <-started
}

// kill sends SIGKILL and waits. A clean shutdown is not needed, because the lab's state is thrown away.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// err returns nil while the process runs, and afterwards an error with the last lines of its log.
func (p *process) err() error {
	select {
	case <-p.exited:
	default:
		return nil
	}
	text, _ := os.ReadFile(p.log)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return fmt.Errorf("%s %w (%s):\n%s", p.name, ErrStopped, p.cmd.ProcessState, strings.Join(lines[max(0, len(lines)-10):], "\n"))
}

// freePorts returns n unused ports. It keeps each open until all are chosen, so that they differ.
func freePorts(n int) ([]int, error) {
	var ports []int
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
