package control

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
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
	// WebhookPort is another, for a program that serves webhooks or gRPC apart.
	WebhookPort = "$(WEBHOOK_PORT)"
	// CABundle is the run's authority, as a manifest has it.
	CABundle = "$(CA_BUNDLE)"
)

// Description is all that it takes to run a program behind the gateway.
type Description struct {
	process.Command
	// Client has its identity, and how the gateway treats it. The name is the command's.
	Client gateway.Client
	// Configure, if set, writes a file that holds the program's connection, and returns further arguments.
	Configure func(kubeconfig string, client *rest.Config) ([]string, error)
	// Peers are the other clusters that it talks to, each with the client that it is there.
	Peers map[*Cluster]gateway.Client
	// Manifests are created once it is up. The webhooks among them are called at the URL in Webhook.
	Manifests [][]byte
	Webhook   string
	// ReliesOn is text that Landfall reads in its answers, log or stacks. A binary that lacks any is refused.
	ReliesOn []string
	// Leads says that it is up once it has taken its lease, and not as soon as it answers.
	Leads bool
	// Status, if set, is a URL at which the program answers for as long as it has not stalled.
	Status string
	// Idle, if set, reads that answer.
	Idle Idle
}

// Program is a description that has been started.
type Program struct {
	Description
	Process *process.Process
	cluster *Cluster
	// clusters are all that it talks to.
	clusters  []*Cluster
	variables *strings.Replacer
	// idleAt is what it had been told when it was last seen idle, having done that much work.
	idleAt, work int64
}

// Start runs a program, and waits for nothing. Its requests wait at the gateway until that is opened.
func (c *Cluster) Start(d Description) (*Program, error) {
	p := &Program{Description: d, cluster: c, clusters: []*Cluster{c}}
	p.Doubt()
	if err := p.verify(); err != nil {
		return nil, err
	}
	for peer, client := range d.Peers {
		client.Name, p.clusters = d.Name, append(p.clusters, peer)
		if _, err := peer.Gateway.Admit(client); err != nil {
			return nil, err
		}
	}
	err := p.connect()
	if err != nil {
		return nil, err
	}
	if p.Process, err = c.Run.Group.Start(p.Command); err != nil {
		return nil, err
	}
	c.programs.Store(d.Name, p)
	return p, nil
}

// connect admits the program at its gateway, and gives the description's variables their values.
func (p *Program) connect() error {
	run := p.cluster.Run
	p.Client.Name = p.Name
	client, err := p.cluster.Gateway.Admit(p.Client)
	if err != nil {
		return err
	}
	kubeconfig, err := run.WriteKubeconfig(p.Name, client)
	if err != nil {
		return err
	}
	var configured []string
	if p.Configure != nil {
		if configured, err = p.Configure(kubeconfig, client); err != nil {
			return err
		}
	}
	p.Args = slices.Concat(p.Args, configured)
	values := []string{Kubeconfig, kubeconfig, CABundle, base64.StdEncoding.EncodeToString(run.Authority.Cert)}
	for _, variable := range []string{Port, WebhookPort} {
		if !strings.Contains(strings.Join(p.Args, " "), variable) {
			continue
		}
		port, err := run.Group.Port()
		if err != nil {
			return err
		}
		values = append(values, variable, strconv.Itoa(port))
	}
	p.variables = strings.NewReplacer(values...)
	p.Status, p.Webhook = p.Expand(p.Status), p.Expand(p.Webhook)
	for i, arg := range p.Args {
		p.Args[i] = p.Expand(arg)
	}
	return nil
}

// Launch runs a program in a cluster that serves, and returns once it is up and its manifests are in force.
func (c *Cluster) Launch(ctx context.Context, d Description) (*Program, error) {
	p, err := c.Start(d)
	if err != nil {
		return nil, err
	}
	if d.Leads {
		err = cmp.Or(c.Until(ctx, YetTo(d.Name, "start"), func() bool { return p.Seen().Leads }), Rest(ctx, p))
	} else {
		err = Poll(ctx, *YetTo(d.Name, "start"), func() (bool, error) {
			_, problem := p.status(ctx)
			return problem == "", nil
		})
	}
	if err != nil {
		return nil, err
	}
	var manifests [][]byte
	for _, manifest := range d.Manifests {
		manifests = append(manifests, []byte(p.Expand(string(manifest))))
	}
	if err := c.create(ctx, manifests, p.Webhook); err != nil || d.Webhook == "" {
		return p, err
	}
	return p, c.ProveWebhooks(ctx)
}

// Expand gives the variables in a text their values.
func (p *Program) Expand(text string) string { return p.variables.Replace(text) }

// Seen is what its own cluster's gateway has seen of the program.
func (p *Program) Seen() gateway.Seen { return p.cluster.Gateway.Seen(p.Name) }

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
	for _, c := range p.clusters {
		c.Gateway.Dismiss(p.Name)
	}
}

// restart replaces the process with another that has the same arguments. It is for a program with no peers.
func (p *Program) restart() (err error) {
	p.Process.Stop()
	p.cluster.Gateway.Dismiss(p.Name)
	p.Doubt()
	if _, err = p.cluster.Gateway.Admit(p.Client); err == nil {
		p.Process, err = p.cluster.Run.Group.Start(p.Command)
	}
	return err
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
