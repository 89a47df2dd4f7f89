package control

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/scheduler"
	"github.com/landfall/landfall/clusters/internal/turns"
)

func (c *Cluster) prepareTurns() {
	c.scheduler = scheduler.New(scheduler.Home{
		Group: c.Run.Group, Gateway: c.Gateway, Journal: c.Journal, Changed: c.Run.Changed,
		Echo:          func(line string) error { return c.Program(components.KubeScheduler).Process.Echo(line) },
		Unprovisioned: func(claim types.UID) bool { return c.Refusal(provisionerName, claim) != "" },
	}, c.Plan.Label(components.KubeScheduler))
	c.Turns = &turns.Turns{
		Cluster: c.Plan.Name, Journal: c.Journal, Gateway: c.Gateway, Changed: c.Run.Changed, Scheduler: c.scheduler,
		Controllers: c.Plan.Label(components.KubeControllerManager), DropScores: c.dropScores, Eligible: c.Plan.Eligible,
		Availability: c.Plan.Availability,
	}
	c.Turns.Forget()
}

func (c *Cluster) schedulerSettings() scheduler.Settings {
	return scheduler.Settings{Config: c.Plan.Kubernetes.SchedulerConfig}
}

// startScheduler replaces the one that runs, if any.
func (c *Cluster) startScheduler(settings scheduler.Settings) error {
	c.Program(components.KubeScheduler).Stop()
	c.scheduler.Settings = settings
	command := c.Run.Command(c.Plan, components.KubeScheduler)
	command.Read = c.scheduler.Read
	if len(settings.Config) > 0 {
		command.Settings = append(command.Settings, "command failed")
	}
	client := c.scheduler.Client()
	intercept := client.Wrap
	client.Wrap = func(next http.Handler) http.Handler { return intercept(c.NoteRefusals(components.KubeScheduler, next)) }
	_, err := c.Start(Description{Command: command, Client: client, Configure: c.scheduler.Configure})
	return err
}

// dropScores restarts the scheduler with scaled weights. Only the program knows its own defaults,
// so it is asked to write them out.
func (c *Cluster) dropScores(ctx context.Context) error {
	if c.Plan.Scores || !c.scheduler.CanScale() {
		return nil
	}
	running, path := c.Program(components.KubeScheduler), c.Run.Group.Path(c.scheduler.Name+".defaults.yaml")
	command := exec.CommandContext(ctx, running.Program, append(slices.Clone(running.Args), "--write-config-to="+path)...)
	command.Env = []string{}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("asking %s for its configuration: %w: %s", c.scheduler.Name, err, output)
	}
	written, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	settings := c.schedulerSettings()
	if settings.Scaled, err = scheduler.Scale(written); err != nil {
		return fmt.Errorf("reading the configuration of %s: %w", c.scheduler.Name, err)
	}
	if err := c.startScheduler(settings); err != nil {
		return err
	}
	return c.scheduler.AwaitNodes(ctx)
}

// EvictionOrder implements [clusters.Cluster].
func (c *Cluster) EvictionOrder(pods []*corev1.Pod) ([]*corev1.Pod, int) {
	return c.Turns.EvictionOrder(pods)
}

// Rehearser implements [clusters.Cluster].
func (c *Cluster) Rehearser() clusters.Rehearser {
	if c.Turns == nil {
		return nil
	}
	return c.Turns
}

// NextNode implements [clusters.Cluster].
func (c *Cluster) NextNode(left []string) string { return c.Turns.NextNode(left) }

// BeginStep implements [clusters.Cluster].
func (c *Cluster) BeginStep() { c.Journal.ForgetReadiness() }
