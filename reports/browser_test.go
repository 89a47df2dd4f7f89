package reports

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/landfall/landfall/harness/result"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the HTML report in")

// browser drives one tab of headless Chromium over its DevTools pipe, which needs no listener.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	lastID   int
	session  string
	loaded   bool
	// complaints are script errors, refused content and requests for anything but the page.
	complaints []string
}

type params map[string]any

type reply struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value json.RawMessage }
	ExceptionDetails    json.RawMessage
}

func findChromium(t *testing.T) string {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const message = "THE HTML REPORT WAS NOT TESTED IN A BROWSER: install chromium, or set CHROMIUM to its path"
	if os.Getenv("CI") == "true" {
		t.Fatal(message)
	}
	fmt.Fprintln(os.Stderr, message)
	t.Skip(message)
	return ""
}

func newBrowser(t *testing.T) *browser {
	cmd := exec.Command(findChromium(t), "--headless", "--remote-debugging-pipe", "--disable-gpu", "--hide-scrollbars",
		"--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirIn, commands, err := os.Pipe()
	must(t, err)
	replies, theirOut, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	t.Cleanup(func() {
		// Its helpers go too, or they would write to the profile while that is being removed.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		must(t, errors.Join(commands.Close(), replies.Close()))
	})
	must(t, errors.Join(theirIn.Close(), theirOut.Close(), replies.SetReadDeadline(time.Now().Add(5*time.Minute))))
	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	tab := b.call("Target.createTarget", params{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", params{})
	}
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	b.resize(1280, 900)
	return b
}

// next reads one message, and gives the number of the command that it answers, or 0 for an event.
func (b *browser) next() (int, reply) {
	data, err := b.replies.ReadBytes(0)
	must(b.t, err)
	var message struct {
		ID            int
		Method        string
		Result        reply
		Params, Error json.RawMessage
	}
	must(b.t, json.Unmarshal(data[:len(data)-1], &message))
	if message.Error != nil || message.Result.ExceptionDetails != nil {
		b.t.Fatalf("Chromium: %s", data)
	}
	switch message.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.complaints = append(b.complaints, string(message.Params))
	}
	return message.ID, message.Result
}

func (b *browser) call(method string, p params) reply {
	b.lastID++
	command := params{"id": b.lastID, "method": method, "params": p}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	must(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	must(b.t, err)
	for {
		if id, answer := b.next(); id == b.lastID {
			return answer
		}
	}
}

func (b *browser) open(run *result.Run) {
	path := filepath.Join(b.t.TempDir(), "report.html")
	must(b.t, WriteFile(path, run))
	b.loaded = false
	b.call("Page.navigate", params{"url": "file://" + path})
	for !b.loaded {
		b.next()
	}
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		typed := key
		code, named := map[string]int{"Enter": 13, "Tab": 9, "Escape": 27}[key]
		if named {
			typed = map[string]string{"Enter": "\r"}[key]
		}
		b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "text": typed, "windowsVirtualKeyCode": code})
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
	}
}

// expect evaluates a script in which seen(selector) gives the text of each match that is in sight.
func (b *browser) expect(script, want string) {
	b.t.Helper()
	const seen = `const seen = (s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility()).map((e) => e.textContent);`
	var got string
	must(b.t, json.Unmarshal(b.call("Runtime.evaluate", params{"expression": "{" + seen + "String(" + script + ")}"}).Result.Value, &got))
	if got != want {
		b.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func (b *browser) screenshot(name string) {
	if *screenshots != "" {
		picture := b.call("Page.captureScreenshot", params{"captureBeyondViewport": true})
		must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture.Data, 0o644))
	}
}
