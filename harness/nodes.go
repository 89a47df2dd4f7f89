package harness

import "github.com/landfall/landfall/harness/scenario"

// Cordon marks nodes unschedulable. Here and below, they are names or one label selector with an operator.
func Cordon(nodes ...string) Action {
	targets, err := scenario.ParseNodeTargets(nodes...)
	return newAction(scenario.Cordon{Nodes: targets}, err)
}

// Uncordon marks nodes schedulable.
func Uncordon(nodes ...string) Action {
	targets, err := scenario.ParseNodeTargets(nodes...)
	return newAction(scenario.Uncordon{Nodes: targets}, err)
}

// Drain cordons nodes and evicts their Pods.
func Drain(nodes ...string) Action {
	targets, err := scenario.ParseNodeTargets(nodes...)
	return newAction(scenario.Drain{Nodes: targets}, err)
}

// RemoveNodes takes nodes away, with their Pods.
func RemoveNodes(nodes ...string) Action {
	targets, err := scenario.ParseNodeTargets(nodes...)
	return newAction(scenario.RemoveNodes{Nodes: targets}, err)
}

// ReplaceNodes upgrades nodes one at a time: it adds a twin called NAME-new, drains the node, and removes it.
func ReplaceNodes(nodes ...string) Action {
	targets, err := scenario.ParseNodeTargets(nodes...)
	return newAction(scenario.ReplaceNodes{Nodes: targets}, err)
}

// FailNodes makes nodes stop answering, and lets the cluster react in full.
func FailNodes(nodes ...string) Action {
	targets, err := scenario.ParseNodeTargets(nodes...)
	return newAction(scenario.FailNodes{Nodes: targets}, err)
}

// RecoverNodes brings failed nodes back.
func RecoverNodes(nodes ...string) Action {
	targets, err := scenario.ParseNodeTargets(nodes...)
	return newAction(scenario.RecoverNodes{Nodes: targets}, err)
}
