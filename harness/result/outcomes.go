package result

// Outcomes says how much of what a real cluster leaves to chance was judged.
type Outcomes struct {
	// Count is the number of outcomes that the real programs were taken through.
	Count int `json:"count"`
	// Complete is set if every outcome was judged, up to symmetry. A pass is then proved, and
	// otherwise sampled.
	Complete bool `json:"complete"`
}

// Choice is one thing that a real cluster leaves to chance, and the way it went in this outcome.
type Choice struct {
	// Text says so in plain words: "web-1 went to gpu, which tied with 9 other nodes".
	Text string `json:"text"`
	// Decisive marks the few choices that led to a failure.
	Decisive bool `json:"decisive,omitempty"`
}
