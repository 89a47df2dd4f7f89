// Command pause waits until it is told to stop. It stands in for the published pause image.
// With any argument it dies of the signal instead, as most programs do.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	<-ctx.Done()
	stop()
	if len(os.Args) > 1 {
		os.Exit(128 + int(syscall.SIGTERM))
	}
}
