package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// The clusters live only as long as the Landfall that started them. So with --keep the command
// runs in a second, detached Landfall, the keeper, which hands back its exit code and stays.
const (
	keepUsage      = "leave the clusters of the first failure, or else of the last scenario, running, and print their kubeconfig"
	keeperVariable = "LANDFALL_KEEPER"
	keeperChannel  = 3
)

func isKeeper() bool { return os.Getenv(keeperVariable) != "" }

func (a *app) runKeeper(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	codes, report, err := os.Pipe()
	if err != nil {
		return err
	}
	keeper := exec.CommandContext(ctx, self, os.Args[1:]...)
	keeper.Cancel = func() error { return keeper.Process.Signal(os.Interrupt) }
	keeper.Env = append(os.Environ(), keeperVariable+"=1")
	keeper.Stdout, keeper.Stderr, keeper.ExtraFiles = a.stdout, a.stderr, []*os.File{report}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmp.Or(keeper.Start(), report.Close()); err != nil {
		return err
	}
	var code [1]byte
	if _, err := io.ReadFull(codes, code[:]); err != nil {
		return fmt.Errorf("the run ended with no verdict: %w", cmp.Or(keeper.Wait(), err))
	}
	return exitCode(code[0])
}

// linger is the keeper's side: it reports the exit code, then holds the clusters until it is told to stop.
func (a *app) linger(ctx context.Context, code int) {
	if !isKeeper() {
		return
	}
	if a.kept != nil {
		for _, cluster := range a.kept.Clusters() {
			_, _ = fmt.Fprintf(a.stdout, "kept %s: KUBECONFIG=%s\n", cmp.Or(cluster.Name(), "the cluster"), cluster.Kubeconfig())
		}
		_, _ = fmt.Fprintf(a.stdout, "stop it with: kill %d\n", os.Getpid())
	}
	// Whoever reads the output waits until every copy of it is closed.
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		_, _ = unix.Dup2(int(null.Fd()), unix.Stdout), unix.Dup2(int(null.Fd()), unix.Stderr)
	}
	_, _ = unix.Write(keeperChannel, []byte{byte(code)})
	if a.kept != nil {
		<-ctx.Done()
		_ = a.kept.Close()
	}
}

// init keeps the channel from the components, which would hold it open after the keeper's death.
func init() {
	if isKeeper() {
		syscall.CloseOnExec(keeperChannel)
	}
}
