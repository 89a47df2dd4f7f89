package reports

import (
	"strings"
	"testing"
)

func TestHTMLInABrowser(t *testing.T) {
	b := newBrowser(t)
	for _, part := range []func(*browser){failuresComeFirst, searchAndKeys, lenses, darkMode, narrowScreen, aThousandNodes, panels, awkwardText} {
		part(b)
		b.expect(`performance.getEntriesByType("resource").length`, "0")
	}
	if len(b.complaints) > 0 {
		t.Errorf("Chromium complained: %s", b.complaints)
	}
}

const (
	scenarioNames = `seen(".scenario > summary b")`
	everyScenario = "third-replica-runs,lucky,reaches-the-edge,is-admitted,typo,scheduler-dies,needs-kind,chart-installs"
	fitsTheWindow = `document.documentElement.scrollWidth <= innerWidth`
)

func failuresComeFirst(b *browser) {
	b.open(mixedRun())
	b.expect(scenarioNames, everyScenario)
	b.expect(`seen("#scenario-1 .zone > p")`, "zone-a · 2 nodes,zone-b · 2 nodes,zone-c · 2 nodes")
	b.expect(`seen("#scenario-1 .not-running .title")`, "1 Pod Pending (deployment/web)")
	b.expect(`seen("#scenario-3 .routes li:first-child .ends .stop")`, "east: 2 running,west: 1 Pending")
	b.screenshot("failures")
}

func searchAndKeys(b *browser) {
	b.open(mixedRun())
	b.press(strings.Split("/Team label", "")...)
	b.expect(scenarioNames, "is-admitted")
	b.expect(`seen("#shown")`, "1 of 8 shown")
	b.press("Escape")
	b.expect(scenarioNames, everyScenario)

	b.press("j", "j", "j", "k", "Enter")
	b.expect(`seen(":focus b") + " " + document.activeElement.parentElement.open`, "lucky false")

	b.press("/", "Tab", "Tab", "Enter", "Tab", "Enter")
	b.expect(scenarioNames, "typo,scheduler-dies")
}

func lenses(b *browser) {
	const verdicts = `seen('[data-nodes="db-1"] .verdict')`
	b.open(runOf(pendingScenario()))
	b.expect(verdicts, "ruled out: taint")
	b.expect(`document.querySelector(".lenses button").focus()`, "undefined")
	b.press("Tab", "Enter")
	b.expect(verdicts, "chosen: the only eligible node")
}

func darkMode(b *browser) {
	const background = `getComputedStyle(document.body).backgroundColor`
	b.prefer("dark")
	b.open(runOf(fleetScenario(), pendingScenario()))
	b.expect(background, "rgb(15, 19, 24)")
	b.screenshot("dark")
	b.press("/", "Tab", "Tab", "Enter")
	b.expect(background, "rgb(245, 246, 248)")
	b.prefer("light")
}

func narrowScreen(b *browser) {
	b.resize(400, 800)
	b.open(runOf(pendingScenario(), fleetScenario()))
	b.expect(fitsTheWindow, "true")
	b.screenshot("narrow")
	b.resize(1280, 900)
}

func aThousandNodes(b *browser) {
	b.open(runOf(largeScenario(1000), byRack(largeScenario(1000))))
	b.expect(`seen("#scenario-1 .tile b")`, "worker-7,worker-1,worker-2..6, worker-8..334 (332 nodes),worker-335..667 (333 nodes),worker-668..1000 (333 nodes)")
	b.expect(`seen("#scenario-2 .tile").length`, "18")
	b.expect(fitsTheWindow, "true")
	b.screenshot("large")
	b.press(strings.Split("/worker-600", "")...)
	b.expect(`seen(".found b")`, "worker-335..667 (333 nodes),worker-600")
}

func panels(b *browser) {
	run := matrixRun()
	run.Scenarios = run.Scenarios[:5]
	run.Diff, run.Coverage = diffRun().Diff, coverageRun().Coverage
	b.open(run)
	b.expect(`seen("h2")`, "Changes,Coverage,Versions,Notes,Scenarios")
	b.screenshot("panels")
	b.press(strings.Split("/v1beta1", "")...)
	b.expect(`seen("h2, .panel td:first-child")`, "Changes,notice")
}

func awkwardText(b *browser) {
	b.open(everywhere(awkward))
	b.expect(`document.querySelectorAll("img, a").length`, "0")
	b.expect(scenarioNames+`[0].startsWith("third-replica-runs<img src=x>")`, "true")
}
