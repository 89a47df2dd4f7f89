package fleet

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/journal/journaltest"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// scripted is a program that does what a test says at the moment when settling asks it something.
type scripted struct {
	work     int
	busy     *control.Wait
	requeues int
	// asked counts the questions, and act is called before each is answered.
	asked int
	act   func()
}

func (s *scripted) ask() {
	s.asked++
	s.act()
}

func (s *scripted) Busy(clusters.SettleOptions) *control.Wait {
	s.ask()
	return s.busy
}

func (s *scripted) Counters(context.Context) (string, *control.Wait, error) {
	s.ask()
	return fmt.Sprint(s.work), nil, nil
}

func (s *scripted) Refresh(context.Context, clusters.SettleOptions) (bool, error) {
	s.ask()
	s.requeues--
	return s.requeues >= 0, nil
}

func fleetOf(t *testing.T, program *scripted) *Fleet {
	t.Helper()
	group, err := process.NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = group.Close() })
	run := &control.Run{Group: group, Changed: &signal.Signal{}}
	journals := []*journal.Journal{journaltest.Open(t, run.Changed)}
	return &Fleet{run: run, settler: control.Settler{Changed: run.Changed, Journals: journals, Participants: []control.Participant{program}}}
}

func settle(t *testing.T, f *Fleet) {
	t.Helper()
	if _, err := f.Settle(t.Context(), clusters.SettleOptions{}); err != nil {
		t.Fatal(err)
	}
}

// Whenever something happens in the course of a proof, a whole proof must follow it.
func TestAChangeAtAnyPointOfTheProofIsFollowedByAWholeOne(t *testing.T) {
	quiet := &scripted{act: func() {}}
	settle(t, fleetOf(t, quiet))
	for name, change := range map[string]func(*Fleet, *scripted) error{
		"a write that the journal has not heard of": func(f *Fleet, _ *scripted) error {
			return f.settler.Journals[0].Write(t.Context(), journal.Write{Key: "/registry/configmaps/shop/a", Value: []byte("1")})
		},
		"work that writes nothing": func(_ *Fleet, s *scripted) error {
			s.work++
			return nil
		},
	} {
		for point := 1; point <= quiet.asked; point++ {
			program := &scripted{}
			f := fleetOf(t, program)
			program.act = func() {
				if program.asked == point && change(f, program) != nil {
					t.Error("the change failed")
				}
			}
			settle(t, f)
			// Before the first reading there is nothing to disturb.
			if point > 2 && program.asked-point < quiet.asked {
				t.Errorf("%s at question %d: settled after %d more, and a proof takes %d", name, point, program.asked-point, quiet.asked)
			}
		}
	}
}

func TestHousekeepingDisturbsNoProof(t *testing.T) {
	program := &scripted{}
	f := fleetOf(t, program)
	program.act = func() {
		lease := journal.Write{Key: journal.Prefix + "masterleases/127.0.0.1", Value: fmt.Append(nil, program.asked)}
		if program.asked > 100 || f.settler.Journals[0].Write(t.Context(), lease) != nil {
			t.Fatal("it does not settle")
		}
	}
	settle(t, f)
}

func TestARequeueIsFollowedByAnotherProof(t *testing.T) {
	program := &scripted{requeues: 3, act: func() {}}
	settle(t, fleetOf(t, program))
	if program.requeues >= 0 {
		t.Error("settled right after a requeue")
	}
}

func TestATimeoutNamesWhoWasBusy(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	program := &scripted{busy: &control.Wait{Component: "operator", Reason: "is waiting for the API server"}, act: cancel}
	_, err := fleetOf(t, program).Settle(ctx, clusters.SettleOptions{})
	var timeout *control.TimeoutError
	if !errors.As(err, &timeout) || timeout.Component != "operator" {
		t.Errorf("got %v", err)
	}
}
