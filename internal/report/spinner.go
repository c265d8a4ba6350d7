package report

import (
	"io"
	"sync"
	"time"
)

const (
	// spinnerDelay keeps a spinner from flashing up for work that finishes quickly.
	spinnerDelay    = time.Second
	spinnerInterval = 100 * time.Millisecond
	eraseLine       = "\r\x1b[K"
	eraseScreen     = "\x1b[H\x1b[2J"
)

var spinnerFrames = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Spinner is a line that is redrawn while slow work goes on. It prints nothing unless the Terminal is interactive.
type Spinner struct {
	terminal Terminal
	stop     chan struct{}
	running  sync.WaitGroup

	mu            sync.Mutex
	label, status string
	drawn         bool
}

// Spinner starts a spinner. The caller must Stop it.
func (t Terminal) Spinner(label string) *Spinner {
	s := &Spinner{terminal: t, label: label, stop: make(chan struct{})}
	if t.Interactive {
		s.running.Go(s.spin)
	}
	return s
}

// SetStatus changes the text that follows the label.
func (s *Spinner) SetStatus(status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}

func (s *Spinner) setLabel(label, status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.label, s.status = label, status
}

// Stop ends the spinner and erases its line.
func (s *Spinner) Stop() {
	close(s.stop)
	s.running.Wait()
	s.printAbove("")
}

// printAbove replaces the spinner's line with text that stays. The next frame is drawn below that text.
func (s *Spinner) printAbove(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn {
		text = eraseLine + text
	}
	s.drawn = false
	_, _ = io.WriteString(s.terminal.Out, text) // A log that cannot be written must not stop a run half-way.
}

func (s *Spinner) spin() {
	start := time.Now()
	wait := spinnerDelay
	for frame := 0; ; frame++ {
		select {
		case <-s.stop:
			return
		case <-time.After(wait):
			s.draw(spinnerFrames[frame%len(spinnerFrames)], time.Since(start))
			wait = spinnerInterval
		}
	}
}

func (s *Spinner) draw(frame rune, elapsed time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.terminal
	clock := faint.span(" " + elapsed.Round(time.Second).String())
	text := s.label
	if s.status != "" {
		text += ": " + s.status
	}
	// A line that wraps cannot be erased, so space is left for the frame and for the "^C" that an interrupt echoes.
	runes := []rune(escapeControls(text))
	if limit := max(t.newPage().width-width(clock)-len("_ ^C "), 1); len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	_, _ = io.WriteString(t.Out, eraseLine+t.colorize(accent.span(string(frame)))+" "+string(runes)+t.colorize(clock))
	s.drawn = true
}
