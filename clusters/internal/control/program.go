package control

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/process"
)

// A description names with these what is known only once the program starts.
const (
	// Kubeconfig is the path of the file with which the program reaches its cluster.
	Kubeconfig = "$(KUBECONFIG)"
	// Port is a loopback port for the program to listen on, and Address the same with its host.
	Port    = "$(PORT)"
	Address = process.Loopback + ":" + Port
)

// Description is all that it takes to run a program behind the gateway.
type Description struct {
	process.Command
	// Client has its identity, and how the gateway treats it. The name is the command's.
	Client gateway.Client
	// Configure, if set, writes a file that holds the program's connection, and returns further arguments.
	Configure func(kubeconfig string, client *rest.Config) ([]string, error)
	// Status, if set, is a URL at which the program answers for as long as it has not stalled.
	Status string
	// Idle, if set, reads that answer.
	Idle Idle
}

// Idle is how a program shows that it has nothing to do.
type Idle interface {
	// Read returns a figure that rises with all work, or else what keeps the program busy, as the
	// rest of a sentence that starts with its name.
	Read(status []byte) (work int64, busy string)
}

// Program is a description that has been started.
type Program struct {
	Description
	Process *process.Process
	cluster *Cluster
	// idleAt is the journal's revision when it was last seen idle, having done that much work.
	idleAt, work int64
}

// Start runs a program. Its requests wait at the gateway until that is opened.
func (c *Cluster) Start(d Description) (*Program, error) {
	d.Client.Name = d.Name
	client, err := c.Gateway.Admit(d.Client)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := c.Run.WriteKubeconfig(d.Name, client)
	if err != nil {
		return nil, err
	}
	port, err := c.Run.Group.Port()
	if err != nil {
		return nil, err
	}
	var configured []string
	if d.Configure != nil {
		if configured, err = d.Configure(kubeconfig, client); err != nil {
			return nil, err
		}
	}
	variables := strings.NewReplacer(Kubeconfig, kubeconfig, Port, strconv.Itoa(port))
	d.Args, d.Status = slices.Concat(d.Args, configured), variables.Replace(d.Status)
	for i, arg := range d.Args {
		d.Args[i] = variables.Replace(arg)
	}
	p := &Program{Description: d, cluster: c}
	if p.Process, err = c.Run.Group.Start(d.Command); err != nil {
		return nil, err
	}
	c.programs.Store(d.Name, p)
	return p, nil
}

// Program returns the running program of that name, or nil.
func (c *Cluster) Program(name string) *Program {
	found, _ := c.programs.Load(c.Plan.Label(name))
	p, _ := found.(*Program)
	return p
}

// Stop ends the program, if there is one, so that another can take its place.
func (p *Program) Stop() {
	if p == nil {
		return
	}
	p.cluster.programs.Delete(p.Name)
	p.Process.Stop()
	p.cluster.Gateway.Dismiss(p.Name)
}

// Work returns a figure that rises with all work, or the wait for a program that is not idle. One
// that has been told nothing since it was idle, and has gone to sleep, is not asked again: that
// says more than a second reading would, at a fiftieth of the cost.
func (p *Program) Work(ctx context.Context) (int64, *Wait) {
	revision := p.cluster.Journal.Revision()
	if runtime.GOOS == "linux" && revision == p.idleAt && p.Process.Asleep() {
		return p.work, nil
	}
	p.idleAt = 0
	status, busy := p.status(ctx)
	if busy == "" {
		p.work, busy = p.Idle.Read(status)
	}
	if busy != "" {
		return 0, &Wait{Component: p.Name, Reason: busy}
	}
	p.idleAt = revision
	return p.work, nil
}

// status returns the program's answer, or why there is none. If it has died, the run's context
// ends and says so.
func (p *Program) status(ctx context.Context) (status []byte, problem string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Status, nil)
	if err != nil {
		return nil, fmt.Sprintf("cannot be asked: %v", err)
	}
	response, err := p.cluster.Run.statuses.Do(request)
	if err != nil {
		return nil, "does not answer"
	}
	defer func() { _ = response.Body.Close() }()
	status, err = io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Sprintf("answers %s for %s", response.Status, request.URL.Path)
	}
	return status, ""
}

// programPings succeed if each program answers at all.
func (c *Cluster) programPings() (pings []Ping) {
	for _, found := range c.programs.Range {
		if p := found.(*Program); p.Status != "" {
			pings = append(pings, Ping{Component: p.Name, Send: func(ctx context.Context) error {
				p.status(ctx)
				return ctx.Err()
			}})
		}
	}
	return pings
}
