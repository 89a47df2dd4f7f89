package reports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness/result"
)

func TestHTMLInABrowser(t *testing.T) {
	b := newBrowser(t)
	for _, part := range []func(*browser){failuresComeFirst, searchAndKeys, searchForNames, lenses, manyWorkloads, repeatedWarning, darkMode, narrowScreen, aThousandNodes, panels, awkwardText} {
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
	b.expect(`seen("#scenario-1 .missing li")`, "1 Pod Pending (deployment/web)")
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
	const offScreen = `[...document.querySelectorAll("dd, td, .stop, .tile")].filter((e) => e.getBoundingClientRect().right > innerWidth).length`
	b.resize(390, 800)
	for name, run := range map[string]*result.Run{"narrow": runOf(pendingScenario(), fleetScenario()), "diff": diffRun(), "totals": explainedRun()} {
		b.open(run)
		b.expect(fitsTheWindow, "true")
		b.expect(offScreen, "0")
		b.screenshot(name + "-390")
	}
	b.resize(1280, 900)
}

func searchForNames(b *browser) {
	on := func(name, nodeName, message string) result.Scenario {
		cluster := result.Cluster{Nodes: []result.Node{node(nodeName, "a", "ssd")}, Pods: []result.Pod{pendingPod("web-a", message)}}
		return scenarioOf(name, result.Passed, result.Step{Observation: &result.Observation{Clusters: []result.Cluster{cluster}}})
	}
	b.open(runOf(on("one", "worker-1", "Insufficient cpu"), on("two", "worker-10", "city lights"), on("three", "ci", "no room")))
	for query, want := range map[string]string{"ci": "three", "worker-1": "one", "worker": "one,two", "insuff": "one", "zebra": ""} {
		b.press(strings.Split("/"+query, "")...)
		b.expect(scenarioNames, want)
		b.expect(`seen("#shown") == "Nothing matches"`, fmt.Sprint(want == ""))
		b.press("Escape")
	}
	b.press(strings.Split("/cpu", "")...)
	b.expect(`seen(".match") + seen(".match mark")`, "Insufficient cpu\ncpu")
	b.screenshot("search")
}

// manyWorkloads has more workloads than there are hues, each on every other node.
func manyWorkloads(b *browser) {
	s := largeScenario(200)
	cluster := &s.Steps[0].Observation.Clusters[0]
	for i := range 12 {
		for n := 1; n < 40; n += 2 {
			pod := cluster.Pods[0]
			pod.Node, pod.Owners = fmt.Sprint("worker-", n), []result.ObjectID{{Kind: "Deployment", Name: fmt.Sprint("app", i)}}
			cluster.Pods = append(cluster.Pods, pod)
		}
	}
	run := explainedRun()
	run.Scenarios[0].Steps[0].Observation = s.Steps[0].Observation
	b.open(run)
	b.expect(`seen(".lenses button").length`, "13")
	b.expect(`document.querySelector(".lenses button:last-child").click() ?? seen('[data-nodes~="worker-200"] .verdict')`, "ruled out: taint")
	b.expect(`seen(".tile b").some((names) => names.includes("worker-37, worker-39"))`, "true")
	b.expect(`document.querySelector("main").textContent.split("Scores when").length - 1`, "13")
	b.screenshot("explained")
}

func repeatedWarning(b *browser) {
	b.open(floodRun())
	b.expect(`seen("p").filter((text) => text.includes("is deprecated")).length`, "1")
	b.screenshot("flood")
	b.open(warningRun())
	b.expect(`seen(".tag.warn, .tag.good")`, "PASS,PASS")
	b.expect(`seen(".headline.warn").length`, "1")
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
	b.expect(`seen("h2")`, "Changes,Coverage,Versions,Scenarios,Notes")
	b.screenshot("panels")
	b.press(strings.Split("/v1beta1", "")...)
	b.expect(`seen("h2, .panel > .block > .title")`, "Changes,deployment/web in scenario shop")
}

func awkwardText(b *browser) {
	b.open(everywhere(awkward))
	b.expect(`document.querySelectorAll("img, a").length`, "0")
	b.expect(scenarioNames+`[0].startsWith("third-replica-runs<img src=x>")`, "true")
}
