// Command bench times Landfall beside kwokctl with Chainsaw, on the same Kubernetes binaries and the
// same work, alternating, and prints medians and ratios as a Markdown table. Run it with make bench.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"
)

// bench is what every measurement needs.
type bench struct {
	landfall string
	peer     peer
	folder   string
	rounds   int
}

// trial is one timed run.
type trial func() (time.Duration, error)

// work is one row of the table.
type work struct {
	name string
	// rounds overrides the default for work that takes minutes.
	rounds int
	// args are Landfall's, and exit is the code that it must end with. ours replaces them.
	args []string
	exit int
	ours trial
	peer trial
	// further is the number of scenarios after the first, and first names the row of that one.
	further int
	first   string
	memory  bool
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.landfall, "landfall", "", "the binary to time")
	peers := flag.String("peers", "", "the folder with kwokctl and chainsaw")
	only := flag.String("run", "", "time only the work whose name matches")
	flag.IntVar(&b.rounds, "rounds", 5, "timed runs of each side")
	flag.Parse()
	if err := b.run(*peers, regexp.MustCompile(*only)); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(peers string, only *regexp.Regexp) (err error) {
	if b.folder, err = os.MkdirTemp("", "landfall-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.folder)) }()
	if b.peer, err = newPeer(context.Background(), peers, b.folder); err != nil {
		return err
	}
	fmt.Println("| Work | Landfall | Each further | Peer | Ratio | Memory: all, own | Own CPU |\n|---|---|---|---|---|---|---|")
	medians := map[string]time.Duration{}
	for _, w := range b.works() {
		if only.MatchString(w.name) {
			if err := b.measure(w, medians); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

func (b *bench) measure(w work, medians map[string]time.Duration) error {
	if w.ours == nil {
		w.ours = func() (time.Duration, error) { return timed(exec.Command(b.landfall, w.args...), w.exit) }
	}
	// This run is not timed: watching memory slows it, and it leaves the caches as a user's would be.
	var memory, cpu string
	if w.memory {
		used, err := watchUsage(exec.Command(b.landfall, w.args...))
		if err != nil {
			return err
		}
		memory, cpu = fmt.Sprintf("%d MiB, %d MiB", used.all>>10, used.own>>10), show(used.cpu)
	}
	var ours, theirs []time.Duration
	for range min(b.rounds, cmp.Or(w.rounds, b.rounds)) {
		took, err := w.ours()
		if err != nil {
			return err
		}
		ours = append(ours, took)
		if w.peer == nil {
			continue
		}
		if took, err = w.peer(); err != nil {
			return fmt.Errorf("the peer: %w", err)
		}
		theirs = append(theirs, took)
	}
	medians[w.name] = median(ours)
	var further, peer, ratio string
	if first, ok := medians[w.first]; ok {
		further = show((median(ours) - first) / time.Duration(w.further))
	}
	if w.peer != nil {
		peer, ratio = show(median(theirs)), fmt.Sprintf("%.1f", median(theirs).Seconds()/median(ours).Seconds())
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n", w.name, show(median(ours)), further, peer, ratio, memory, cpu)
	return nil
}

// timed fails unless the command ends with the code: a wrong answer has no speed.
func timed(cmd *exec.Cmd, exit int) (time.Duration, error) {
	began := time.Now()
	output, err := cmd.CombinedOutput()
	took := time.Since(began)
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != exit {
		return 0, errors.Join(fmt.Errorf("%s should exit with %d:\n%s", cmd, exit, output[max(0, len(output)-3000):]), err)
	}
	return took, nil
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func show(took time.Duration) string {
	if took < time.Second {
		return fmt.Sprintf("%d ms", took.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", took.Seconds())
}
