package explore

// Reconcile weighs the one outcome that real nodes took against a search on simulated ones, which
// may have ended with a problem. The note, if any, says what the result does not show.
func Reconcile(taken, searched Exploration, problem error) (found Exploration, note string) {
	switch {
	case taken.Shown.Failed():
		taken.Outcomes = searched.Outcomes
		taken.Shown.BlameLike(searched.Shown)
	case searched.Shown.ByChance():
		searched.Current = true
		return searched, "this outcome is from the embedded provider: real kubelets cannot be held to its timing"
	case problem != nil || searched.Shown.Failed():
		taken.Outcomes.Complete = false
		return taken, "only one outcome was tried, since the search runs on simulated nodes and this scenario needs real ones"
	default:
		taken.Outcomes, taken.Runs = searched.Outcomes, searched.Runs
	}
	return taken, ""
}
