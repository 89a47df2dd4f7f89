// Command landfall tests where Kubernetes workloads land.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

func main() {
	// client-go logs failures that it also returns.
	klog.SetLogger(logr.Discard())
	// Helm logs here, and its warnings quote values.
	log.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second Ctrl-C kills at once, and the watchdogs then clear up.
	context.AfterFunc(ctx, stop)
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	code := a.run(ctx, os.Args[1:])
	a.linger(ctx, code)
	os.Exit(code)
}
