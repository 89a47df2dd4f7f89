package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/landfall/landfall/clusters"
)

// The output of workloads is left out, as it may hold the values of Secrets.
const logScript = `
for log in /var/log/pods/kube-system_etcd-*/*/*.log /var/log/pods/kube-system_kube-apiserver-*/*/*.log; do
	[ ! -e "$log" ] || tail --verbose --lines=2000 "$log"
done
echo '==> journal <=='
journalctl --no-pager --lines=5000`

// exportAllowance keeps an engine that hangs from holding back a verdict.
const exportAllowance = 30 * time.Second

// exportLogs writes a file for each machine, named as the node that it is, in a folder for each cluster.
func (h *host) exportLogs(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, exportAllowance)
	defer cancel()
	folder, err := os.MkdirTemp("", "landfall-logs-")
	if err != nil {
		return "", err
	}
	nodes := map[*machine]string{}
	for _, k := range h.kubelets {
		for name, w := range k.serving {
			nodes[w.machine] = name
		}
	}
	return folder, all(ctx, h.machines, func(ctx context.Context, m *machine) error {
		text, err := m.run(ctx, nil, logScript)
		if err != nil {
			// A machine that has stopped still has its console.
			console, _ := m.engine.run(ctx, nil, "logs", m.node.String())
			text = fmt.Appendf(console, "\n%v\n", err)
		}
		path := filepath.Join(folder, m.cluster, cmp.Or(nodes[m], m.node.String())+".log")
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, text, 0o600)
	})
}

// withLogs saves the logs of a start that failed through no fault of the topology, and says where.
func (h *host) withLogs(ctx context.Context, failure error) error {
	_, refused := errors.AsType[*clusters.SpecError](failure)
	if refused || len(h.machines) == 0 {
		return failure
	}
	folder, err := h.exportLogs(ctx)
	if err != nil {
		return failure
	}
	return fmt.Errorf("%w (the nodes' logs are in %s)", failure, folder)
}
